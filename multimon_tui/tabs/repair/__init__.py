"""The command and the key of a repair."""
