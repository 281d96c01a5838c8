"""The upload service. It needs the `server` extra."""
