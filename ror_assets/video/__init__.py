"""Decoding and sampling video by presentation time."""
