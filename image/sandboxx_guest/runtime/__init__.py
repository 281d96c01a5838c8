"""The supervisor, confinement, and the checks of `doctor`."""
