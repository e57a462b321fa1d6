"""The jobs that search photos for a typed query."""
