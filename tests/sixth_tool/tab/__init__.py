"""The Lengths tool in the app and on the command line."""
