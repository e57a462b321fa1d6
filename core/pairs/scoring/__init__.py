"""Scoring pairs, whoever found or wrote them."""
