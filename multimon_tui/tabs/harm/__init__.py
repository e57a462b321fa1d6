"""The commands, keys and screen of harm on photos and of checks."""
