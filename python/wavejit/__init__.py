"""Finds the emulator that this package holds."""

from pathlib import Path

__all__ = ["executable", "prefix"]


def prefix() -> Path:
    """The installed tree, which suits CMAKE_PREFIX_PATH."""
    return Path(__file__).resolve().parent


def executable() -> Path:
    return prefix() / "bin" / "wavejit"
