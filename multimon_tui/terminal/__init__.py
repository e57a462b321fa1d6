"""Talking to the terminal itself: its pictures, and its replies."""
