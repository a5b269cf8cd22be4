"""What the tests must know about each GPU."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    name: str
    # The keys that give its opcode numbers in src/isa/instructions.
    table_keys: tuple[str, ...]
    # The manuals to search for an instruction, the nearest first.
    books: tuple[str, ...]
    # With SRAM ECC, a load into half a register clears the other half.
    d16_clears: bool


TARGETS = {
    "gfx90a": Target("gfx90a", ("gfx9",), books=("cdna", "rdna3"), d16_clears=True),
}
