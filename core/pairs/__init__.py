"""Find: the pairs of texts that an encoder fails to tell apart."""
