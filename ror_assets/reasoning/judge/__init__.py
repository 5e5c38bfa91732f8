"""Picks among the specialists' candidates."""
