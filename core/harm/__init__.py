"""Prove: test sets of photos, each model's runs on them, and the check of a checkpoint."""
