"""The blind A/B review."""
