"""The Probes tool in the app and on the command line."""
