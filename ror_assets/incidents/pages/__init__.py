"""The files that show the log to people: `index.html` and the sheets."""
