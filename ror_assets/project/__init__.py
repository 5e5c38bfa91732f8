"""A project folder: its ror.yaml, its recipe and where its files live."""
