"""Queued work, and the detached process that does it."""
