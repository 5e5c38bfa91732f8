"""Rewriting reasoning traces into the five-part TAR-RE form."""
