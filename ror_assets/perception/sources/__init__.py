"""Where frames come from, and which parts of them are pictures of their own."""
