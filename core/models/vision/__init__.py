"""Models that look at images: encoders, and the models under test."""
