"""The demos: material that the project draws or bundles, and the ordinary jobs to run on it."""
