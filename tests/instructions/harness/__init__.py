"""Assembles cases, runs them on the engines, and compares the results."""
