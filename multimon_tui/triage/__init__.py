"""The screen, dialogs, forms and keys that every tab has."""
