"""Sandboxes: the pool, a session with one, and the engines that start them."""
