"""What was found in a video, and its words."""
