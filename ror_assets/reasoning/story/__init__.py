"""One story for each clip: steps that make a system's answers about it agree."""
