"""Listing, labelling and undoing, for the cases of any tool."""
