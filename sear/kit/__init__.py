"""The plugin kit: a package to start from, and the checks that a tool should pass."""
