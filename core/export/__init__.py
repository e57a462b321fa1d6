"""Writing cases out, with a manifest that says how to get them again."""
