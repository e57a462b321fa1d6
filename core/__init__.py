"""Multimon's core: everything but the interface."""

__version__ = "0.1.0"
