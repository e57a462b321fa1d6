"""Holding a checkpoint to an exported set, and choosing among encoders."""
