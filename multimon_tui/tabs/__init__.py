"""A folder for each tool, with its `tab.py` for the app and its `commands.py` for the command line."""
