"""Running tools on a device: the runner, trials on the proxy, and the run at full size."""
