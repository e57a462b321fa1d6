"""The Pairs tool: what an encoder fails to tell apart (Tong, Jones and Steinhardt, 2023)."""
