"""Checking captions against their images: Symbal and CHAIR."""
