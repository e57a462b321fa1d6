"""Multimon's terminal app and command line."""
