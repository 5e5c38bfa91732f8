"""What each asset was made from, and whether that has changed since."""
