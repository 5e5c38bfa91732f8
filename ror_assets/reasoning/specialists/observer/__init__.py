"""The specialist that answers from measured facts. It sees no frame, and has no weights of its own to train."""
