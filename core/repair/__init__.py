"""Fix: training an encoder's text tower, and judging it on held-out photos."""
