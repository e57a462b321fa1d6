"""The panes that screens are built from."""
