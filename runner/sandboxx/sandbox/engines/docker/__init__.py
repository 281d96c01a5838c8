"""The engine for Docker, Podman and gVisor."""
