"""What the tools that look at images share."""
