"""Joined files, live cameras and a long log, with the `cpu` recipe. Run each module by itself."""
