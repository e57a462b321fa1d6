"""Search tests: the query is fixed, and the photos on both sides are real."""
