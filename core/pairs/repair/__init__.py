"""Training an encoder's text tower on the categories that it fails on, and judging the result on photos."""
