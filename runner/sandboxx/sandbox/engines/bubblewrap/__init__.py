"""The daemonless engine."""
