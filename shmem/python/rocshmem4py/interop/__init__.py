"""Symmetric memory as the arrays of other libraries, each of which is optional."""
