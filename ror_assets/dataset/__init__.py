"""Annotations, questions and submissions: reading, repairing, auditing and splitting them."""
