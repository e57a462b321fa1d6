"""What settings and arguments are made of: options, the names of models, and paths."""
