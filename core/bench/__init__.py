"""`multimon doctor --bench`: every model role and the search on one device, held to the CPU's results."""
