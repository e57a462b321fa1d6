"""What holds only for English: its lexicon, its grammar, and the edits that rest on them."""
