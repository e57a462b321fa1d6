"""Category pairs in a corpus."""
