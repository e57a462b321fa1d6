"""Corpora, tables and vectors, as people save them."""
