"""Writing new pairs for the categories."""
