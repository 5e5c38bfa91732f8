"""The hand-over pack: one incident as a printable page, a blurred clip and hashes."""
