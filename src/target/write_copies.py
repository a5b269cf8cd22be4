"""Rewrites the lists of targets in files that are read without a build. Usage: write_copies.py"""

import re
from collections.abc import Iterator
from pathlib import Path

from target_table import STACKS, Chip, Targets, load

CHECKOUT = Path(__file__).resolve().parents[2]


def manual_row(chip: Chip) -> str:
    name = str(chip.device["marketing_name"]).removeprefix("AMD ")
    return f"| `{chip.name}` | `{chip.product}` | {name} | {STACKS[chip.oldest_stack]} |\n"


def copies(table: Targets) -> Iterator[tuple[Path, str]]:
    """Each file, with the text that it should have."""
    places = {
        "docs/command.md": (r"(\| `gfx.*\n)+", "".join(map(manual_row, table.products))),
        # This library is also built apart from the checkout.
        "shmem/CMakeLists.txt": (r"(?<=foreach\(gpu )gfx[^)]*", " ".join(table.chips)),
    }
    for name, (pattern, wanted) in places.items():
        text, count = re.subn(pattern, wanted, (CHECKOUT / name).read_text())
        if count != 1:
            raise ValueError(f"{name} should have one list of targets, and has {count}")
        yield CHECKOUT / name, text


if __name__ == "__main__":
    for path, contents in copies(load()):
        path.write_text(contents)
