"""Images, and what a vision model says of them."""
