"""What is known of a video now: the camera's own motion, the tracks and the conditions."""
