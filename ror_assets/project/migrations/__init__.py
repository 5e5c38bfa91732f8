"""Brings a project of an earlier format up to today's, once."""
