"""The Sets tool: scorecards of generated images, contamination, and pictures of pairs."""
