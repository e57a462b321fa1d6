"""Words, edits, prompts, and reading replies."""
