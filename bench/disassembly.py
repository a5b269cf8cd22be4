"""Counts instructions with llvm-objdump, so that a rate does not rest on wavejit's own word."""

import re
import tempfile
from pathlib import Path

import harness

AMDGPU_ELF = b"\x7fELF\x02\x01\x01\x40"


def vector_instructions_per_iteration(program: Path, kernel: str) -> int:
    """For a kernel whose only branch inside its only loop is the one that closes it."""
    image = program.read_bytes()
    with tempfile.NamedTemporaryFile() as code:
        code.write(image[image.index(AMDGPU_ELF) :])
        code.flush()
        command = ["llvm-objdump-22", f"--disassemble-symbols={kernel}", code.name]
        listing = harness.execute(command).check().stdout
    lines = re.findall(r"^\s+(\w+) *(\S*).*// ([0-9A-F]+):", listing, re.MULTILINE)
    instructions = {int(address, 16): (name, operand) for name, operand, address in lines}
    # A branch's operand is a 16-bit count of words from the next instruction.
    loops = [
        range(address + 4 + 4 * (int(operand) - 0x10000), address)
        for address, (name, operand) in instructions.items()
        if "branch" in name and int(operand) >= 0x8000
    ]
    if len(loops) != 1:
        raise ValueError(f"{kernel} has {len(loops)} loops, not one")
    body = [name for address, (name, _) in instructions.items() if address in loops[0]]
    if any("branch" in name or "exec" in name or name.startswith("v_cmpx") for name in body):
        raise ValueError(f"the loop of {kernel} is not straight code under one EXEC mask")
    return sum(name.startswith("v_") for name in body)
