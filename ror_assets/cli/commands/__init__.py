"""One module per command; each holds a function of the module's name."""
