"""The 2COOOL paper's method, ensembling, and the challenge's file."""
