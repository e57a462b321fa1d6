"""Encoders of texts and images. Each family has one file, which `families.py` lists."""
