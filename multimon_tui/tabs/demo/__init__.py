"""The demo: its command, and the screen that shows find, prove and fix together."""
