"""The model interface, its two back ends and the reply store."""
