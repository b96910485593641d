"""The commands: thin shells over the Python functions."""
