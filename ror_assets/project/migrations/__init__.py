"""Brings a project of an earlier format up to today's, once. No other code knows of earlier formats."""
