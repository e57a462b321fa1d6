"""Engines that find every pair of vectors at or above a cosine."""
