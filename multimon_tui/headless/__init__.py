"""What every command is made from: its flags, its session and its output."""
