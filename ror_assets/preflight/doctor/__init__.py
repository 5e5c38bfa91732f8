"""Checks, before hours are spent, that this machine can run a recipe. No weights are loaded."""
