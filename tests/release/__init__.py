"""What a program written against the release relies on. `record.py` says how the recorded files are made."""
