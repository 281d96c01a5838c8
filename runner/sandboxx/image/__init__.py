"""Building the sandbox image, on the host or from the Containerfile."""
