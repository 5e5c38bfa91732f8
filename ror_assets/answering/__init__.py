"""Candidates from the specialists, and the judge that picks among them."""
