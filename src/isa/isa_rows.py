"""Reads the lines of instructions/ and renames.txt into one row per target and encoding."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from isa_forms import Keys, TableError, pairs

# Flags that choose forms, and flags that the decoder reads (wj_row_flag in table.h).
FORM_FLAGS = {"e64", "sdwa", "dpp", "two_offsets", "second_only"}
DECODER_FLAGS = {
    *("suffix", "clamp", "omod", "op_sel", "float_modifiers", "mix", "keeps_half", "high_half"),
    *("byte_source", "byte_result", "lane_controls", "signs", "negates", "formats", "spread"),
    *("writes_exec", "atomic", "lds", "gds", "swizzle", "no_data", "swapped", "whole_result"),
}
MEMORY_SLOTS = ["address", "base", "scalar_offset", "data", "data2"]
TYPE_DWORDS = {
    **dict.fromkeys(("b16", "i16", "u16", "bf16", "f16", "b32", "i32", "u32", "f32"), 1),
    **dict.fromkeys(("pk_i16", "pk_u16", "pk_bf16", "pk_f16"), 1),
    **dict.fromkeys(("b64", "i64", "u64", "f64", "pk_b32", "pk_f32"), 2),
    **dict.fromkeys(("mask", "none"), 0),
}


@dataclass(frozen=True)
class Operand:
    role: str
    type: str
    dwords: int
    is_destination: bool
    slot: int | None
    hidden: bool


@dataclass(frozen=True)
class Row:
    mnemonic: str  # Names the enumerator.
    name: str  # What the target calls it.
    target: str
    encoding: str
    opcode: int
    operands: tuple[Operand, ...]
    flags: frozenset[str]
    place: str


def lines_of(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if text := line.partition("#")[0].strip():
            yield text, f"{path.name}:{number}"


class RowReader:
    def __init__(self, folder: Path, layout: Keys) -> None:
        self.groups: dict[str, list[str]] = layout["groups"]
        self.roles: dict[str, Keys] = layout["roles"]
        self.encodings: dict[str, dict[str, str]] = layout["encodings"]
        self.renames = []
        for text, _ in lines_of(folder / "renames.txt"):
            where, pattern, replacement = text.split()
            group, _, encoding = where.partition(":")
            self.renames.append((self.targets(group), encoding, re.compile(pattern), replacement))

    def targets(self, name: str) -> list[str]:
        if name not in self.groups:
            raise TableError(f"unknown group {name}")
        return self.groups[name]

    def read(self, path: Path) -> Iterator[Row]:
        for text, place in lines_of(path):
            try:
                yield from self._rows(text, place)
            except (TableError, ValueError) as error:
                raise TableError(f"{place}: {error}") from None

    def _rows(self, text: str, place: str) -> Iterator[Row]:
        text, _, flag_text = text.partition("|")
        mnemonic, usual_encoding, opcode_text, *signature = text.split()
        operands = self._signature(" ".join(signature), self._encoding(usual_encoding))
        opcodes = {
            target: choices
            for group, choices in pairs(opcode_text, ",")
            for target in self.targets(group)
        }
        for target, choices in opcodes.items():
            flags = self._flags(flag_text, target, operands)
            for choice in choices.split("/") if choices != "-" else ():
                encoding, _, number = choice.rpartition(":")
                encoding = self._encoding(encoding or usual_encoding)
                name = mnemonic
                for targets, only_for, pattern, replacement in self.renames:
                    applies = target in targets and only_for in ("", encoding)
                    if applies and (found := pattern.fullmatch(name)):
                        name = found.expand(replacement)
                yield Row(mnemonic, name, target, encoding, int(number), operands, flags, place)

    def _encoding(self, name: str) -> str:
        if name not in self.encodings:
            raise TableError(f"unknown encoding {name}")
        return name

    def _flags(self, text: str, target: str, operands: tuple[Operand, ...]) -> frozenset[str]:
        flags: set[str] = set()
        for item in text.split():
            group, _, change = item.rpartition(":")
            flag = change.lstrip("-")
            if flag not in FORM_FLAGS and flag not in DECODER_FLAGS:
                raise TableError(f"unknown flag {flag}")
            if target in self.targets(group or "all"):
                flags = flags - {flag} if change[0] == "-" else flags | {flag}
        if sum(operand.is_destination and not operand.hidden for operand in operands) == 2:
            flags.add("two_results")
        if any(operand.dwords > 1 for operand in operands):
            flags.add("wide")
        return frozenset(flags)

    def _signature(self, text: str, encoding: str) -> tuple[Operand, ...]:
        if text and "<-" not in text:
            raise TableError("operands need a <-")
        results, _, sources = text.partition("<-")
        result_roles, _, source_roles = self.encodings[encoding].get("roles", "").partition("<-")
        return (
            *self._operands(results.split(), result_roles.split(), is_destination=True),
            *self._operands(sources.split(), source_roles.split(), is_destination=False),
        )

    def _operands(
        self, texts: list[str], default_roles: list[str], *, is_destination: bool
    ) -> Iterator[Operand]:
        position = 0
        slot: int | None
        for text in texts:
            role, _, type_text = text.strip("()").rpartition(":")
            if not role and type_text in self.roles:
                role, type_text = type_text, "none"
            elif not role and position < len(default_roles):
                role = default_roles[position]
            if role not in self.roles:
                raise TableError(f"operand {text} has no known role")
            element, _, count = type_text.partition("x")
            if element not in TYPE_DWORDS:
                raise TableError(f"unknown type {element}")
            match self.roles[role].get("slot"):
                case None:
                    slot, position = position, position + 1
                case "none":
                    slot = None
                case str(name):
                    slot = MEMORY_SLOTS.index(name)
                case number:
                    slot = number
            dwords = TYPE_DWORDS[element] * int(count or 1)
            yield Operand(role, element, dwords, is_destination, slot, hidden=text[0] == "(")
        if position > (2 if is_destination else len(MEMORY_SLOTS)):
            raise TableError("too many operands")
