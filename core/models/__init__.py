"""Models: opening them by name, running them in batches, and keeping the vectors that they give."""
