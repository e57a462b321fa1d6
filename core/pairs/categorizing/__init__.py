"""Sorting pairs into named categories."""
