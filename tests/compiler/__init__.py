"""Checks the compile service, the compiler process and the cache. See docs/compiling.md."""
