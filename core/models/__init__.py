"""Encoders, the verifier and language models."""
