"""AMD's pseudocode and operand types, read as text from the installed tinygrad package."""

import ast
import re
from dataclasses import dataclass
from functools import cache, partial
from importlib import metadata

from instructions.harness import dialect

from . import errata, primitives, pseudocode
from .floats import FORMATS, IEEE, unit

ENTRY = re.compile(r"^  (\w+)Op\.(\w+?)(?:_E32|_E64)?: (.*),$", re.MULTILINE)
FIELD = re.compile(r'"(\w+)": \(Fmt\.FMT_(?:NUM_)?(\w+), (\d+),')


@dataclass(frozen=True)
class Type:
    kind: str  # f(loat), i(nteger), u(nsigned), b(its) or m(ask).
    width: int  # Of one element.
    count: int = 1

    @classmethod
    def parse(cls, name):
        count, kind, width = re.fullmatch(r"(?:PK(\d+)_)?([A-Z]+)(\d+)", name).groups()
        return cls(kind.lower(), 32 if width == "24" else int(width), int(count or 1))

    @property
    def bits(self):
        return self.width * self.count

    @property
    def dwords(self):
        return (self.bits + 31) // 32

    @property
    def fmt(self):
        return FORMATS[self.width] if self.kind == "f" else None


@cache
def entries(book, file):
    """For each mnemonic, its entry's text in each encoding."""
    path = metadata.distribution("tinygrad").locate_file(
        f"tinygrad/runtime/autogen/amd/{book}/{file}"
    )
    found = {}
    for encoding, name, text in ENTRY.findall(path.read_text()):
        found.setdefault(name.lower(), {})[encoding] = text
    return found


def look_up(target, file, mnemonic):
    name = errata.TWINS.get(mnemonic, mnemonic)
    # Of two NaNs, RDNA2's manual takes the second as CDNA's does, and RDNA3's the first.
    like_cdna = target.generation == 10 and re.fullmatch(r"v_(min|max)_f\d+", name)
    for book, gpu in reversed(target.books) if like_cdna else target.books:
        if found := entries(book, file).get(dialect.spelling(gpu, name)):
            return found
    return {}


@cache
def fields(target, mnemonic):
    """The type of each operand field, in the instruction's longest encoding."""
    if mnemonic == "v_dot2c_f32_bf16":
        # RDNA has it only as half of a dual instruction.
        return {
            name: kind for name, kind in fields(target, "v_dot2_f32_bf16").items() if name != "src2"
        }
    texts = look_up(target, "operands.py", mnemonic)
    text = texts.get("VOP3") or texts.get("VOP3SD") or next(iter(texts.values()))
    found = {
        field.replace("vsrc", "src").replace("ssrc", "src"): Type.parse(
            f"B{size}" if name == "ANY" else name
        )
        for field, name, size in FIELD.findall(text)
    }
    for pattern, field, name in errata.OPERAND_TYPES:
        if re.fullmatch(pattern, mnemonic):
            found[field] = Type.parse(name)
    return found


def call_instruction(target, name, *sources):
    mnemonic = dialect.oldest(target.books[0][1], name)
    inputs = {f"S{index}": primitives.bits_of(value) for index, value in enumerate(sources)}
    bits = meaning(target, mnemonic)(inputs | {"WAVE_MODE_IEEE": unit.mode & IEEE})["D0"]
    destination = fields(target, mnemonic)["vdst"]
    return primitives.cast(bits, destination.kind, destination.bits)


@cache
def meaning(target, mnemonic):
    """The instruction, as a function from variables such as S0 to those that it writes."""
    texts = look_up(target, "str_pcode.py", mnemonic)
    text = errata.corrected(mnemonic, next(map(ast.literal_eval, texts.values()), None))
    assert text, f"{mnemonic} has no pseudocode"
    return pseudocode.translate(
        text, primitives.LIBRARY | {"instruction": partial(call_instruction, target)}
    )
