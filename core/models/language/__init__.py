"""Local and remote language models behind one interface."""
