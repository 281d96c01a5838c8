"""Settings, and the defaults that follow from the host."""
