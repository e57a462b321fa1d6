"""Multimon's core: everything but the interface."""

__version__ = "0.2.0"
