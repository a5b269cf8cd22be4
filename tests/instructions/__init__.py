"""Checks each instruction against an independent answer. See docs/instruction-tests.md."""
