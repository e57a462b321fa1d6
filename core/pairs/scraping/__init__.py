"""Finding pairs in a corpus."""
