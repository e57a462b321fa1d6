"""What a collision does on real photos: how often a model prefers an edited caption to the true one."""
