"""Each module makes one archive. Its docstring is its line of help."""
