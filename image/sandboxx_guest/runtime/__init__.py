"""The supervisor, the template, confinement, and the checks of `doctor`."""
