"""Turning one tool's results into another's work. No tool imports another, so they meet here."""
