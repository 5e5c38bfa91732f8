"""From files to cameras: which one made each, when, and which files are one recording."""
