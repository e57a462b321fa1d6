"""A curated set of pairs, as files."""
