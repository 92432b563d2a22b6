"""Running tools on a device, and evaluating trajectories on the proxy."""
