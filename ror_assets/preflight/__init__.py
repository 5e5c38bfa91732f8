"""What can be known before a long run: whether the machine can do it, and what it will cost."""
