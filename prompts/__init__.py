"""Prompt templates, one file each. docs/models.md gives their format."""
