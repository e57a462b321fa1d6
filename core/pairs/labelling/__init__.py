"""What an analyst does with the pairs and their categories."""
