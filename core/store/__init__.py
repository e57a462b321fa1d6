"""Everything that Multimon keeps, in one SQLite file."""
