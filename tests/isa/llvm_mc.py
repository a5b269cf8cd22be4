"""Assembles and disassembles many instructions in one run of llvm-mc."""

import re
import struct
import subprocess

from harness import TARGETS

# Put before every item, so that output can be matched to input whatever is rejected.
SEPARATOR_TEXT, SEPARATOR_WORDS = "s_nop 0xfedc", (0xBF80FEDC,)


def _run(machine, option, items, separator):
    """Returns the output line of each item, or None unless it made one line and no complaint."""
    target, wave_size = machine
    features = f"+wavefrontsize{wave_size}"
    if target in TARGETS.groups["gfx11+"]:
        features += ",+real-true16"  # Without it, LLVM cannot read the halves of registers.
    command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", f"-mattr={features}"]
    text = "".join(f"{separator}\n{item}\n" for item in items)
    result = subprocess.run(
        [*command, option], input=text, text=True, capture_output=True, timeout=300
    )
    rejected = {int(line) // 2 - 1 for line in re.findall(r"^<stdin>:(\d+):", result.stderr, re.M)}
    _, *parts = re.split(f"\t{SEPARATOR_TEXT}.*\n", result.stdout)
    assert len(parts) == len(items), f"after {items[len(parts) - 1]}: {result.stderr[-2000:]}"
    return [
        part.strip() if part.count("\n") == 1 and number not in rejected else None
        for number, part in enumerate(parts)
    ]


def _bytes(words):
    return f"[0x{struct.pack(f'<{len(words)}I', *words).hex(' ').replace(' ', ',0x')}]"


def disassemble(machine, encodings):
    """Maps tuples of words to text, or to None. LLVM marks a bad operand with a comment."""
    items = [_bytes(words) for words in encodings]
    lines = _run(machine, "-disassemble", items, _bytes(SEPARATOR_WORDS))
    return {
        words: None if not line or "/*" in line or ";" in line else line
        for words, line in zip(encodings, lines, strict=True)
    }


def _words(line):
    data = bytes.fromhex("".join(re.findall(r"0x(..)", line.partition("; encoding:")[2])))
    return struct.unpack(f"<{len(data) // 4}I", data)


def assemble(machine, texts):
    """Maps texts to tuples of words, or to None."""
    lines = _run(machine, "-show-encoding", texts, SEPARATOR_TEXT)
    return {text: line and _words(line) for text, line in zip(texts, lines, strict=True)}
