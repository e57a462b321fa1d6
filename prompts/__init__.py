"""Prompt templates, one file each. docs/language-models.md gives their format."""
