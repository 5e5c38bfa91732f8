"""The assets, one module per subject. Each loads its inputs, calls one function and records metadata."""
