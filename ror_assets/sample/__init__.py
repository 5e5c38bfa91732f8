"""The demo's generated clips and their annotations."""
