"""Generated material, and the jobs that show each tool at work on it."""
