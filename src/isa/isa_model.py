"""Reads and checks encodings.toml and the instruction rows."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

# Flags that choose forms, and flags that the decoder reads (wj_row_flag in table.h).
FORM_FLAGS = {"sdwa", "dpp", "two_offsets", "two_results"}
DECODER_FLAGS = {
    *("e64", "clamp", "omod", "op_sel", "float_modifiers", "mix", "keeps_half", "high_half"),
    *("atomic", "lds", "gds", "swizzle", "no_data"),
}
MEMORY_SLOTS = ["address", "base", "scalar_offset", "data", "data2"]
TYPE_DWORDS = {
    **dict.fromkeys(("b16", "i16", "u16", "f16", "b32", "i32", "u32", "f32"), 1),
    **dict.fromkeys(("pk_i16", "pk_u16", "pk_f16"), 1),
    **dict.fromkeys(("b64", "i64", "u64", "f64", "pk_b32", "pk_f32"), 2),
    **dict.fromkeys(("mask", "none"), 0),
}


class TableError(Exception):
    """A mistake in the table."""


@dataclass(frozen=True)
class Field:
    first: int = 0
    width: int = 0
    scale: int = 1
    bias: int = 0
    signed: bool = False

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.first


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
    mnemonic: str
    encoding: str
    opcodes: dict[str, int]
    operands: tuple[Operand, ...]
    flags: frozenset[str]
    place: str


@dataclass(frozen=True)
class Form:
    name: str
    targets: list[str]
    encoding: str
    conditions: list[str]
    words: int
    mask: int
    match: int
    first: int
    literal: bool
    suffix: str
    fields: dict[str, Field]

    def takes(self, row: Row, target: str) -> bool:
        return (
            row.encoding == self.encoding
            and target in self.targets
            and target in row.opcodes
            and all((flag.lstrip("!") in row.flags) != (flag[0] == "!") for flag in self.conditions)
        )

    def opcode(self, row: Row, target: str) -> int:
        return self.first + row.opcodes[target]

    def pattern(self, row: Row, target: str) -> tuple[int, int]:
        """Returns the mask and the value of the bits that identify a row in this form."""
        field = self.fields["opcode"]
        return self.mask | field.mask, self.match | self.opcode(row, target) << field.first


def parse_field(text: str) -> Field:
    if text.isdigit():
        return Field(bias=int(text))
    found = re.fullmatch(r"(\d+):(\d+)(?:\*(\d+))?(?:\+(\d+))?(s)?", text)
    if not found:
        raise TableError(f"bad field {text}")
    first, width, scale, bias, signed = found.groups()
    if int(first) % 32 + int(width) > 32:
        raise TableError(f"field {text} crosses a word")
    return Field(int(first), int(width), int(scale or 1), int(bias or 0), bool(signed))


def inherit(forms: dict[str, Any], name: str) -> dict[str, Any]:
    """Returns a form's keys with those of the forms that it is like."""
    merged: dict[str, Any] = {"match": "", "fields": ""}
    for part in [*(inherit(forms, parent) for parent in forms[name].get("like", [])), forms[name]]:
        joined = {key: f"{merged[key]} {part.get(key, '')}" for key in ("match", "fields")}
        merged |= part | joined
    return merged


def pairs(text: str, separator: str | None = None) -> Iterator[tuple[str, str]]:
    for item in text.split(separator):
        key, _, value = item.partition("=")
        yield key, value


class Table:
    """Every row and form, known to be consistent."""

    def __init__(self, folder: Path) -> None:
        layout = tomllib.loads((folder / "encodings.toml").read_text())
        self.generations: dict[str, list[str]] = layout["generations"]
        self.targets = [target for group in self.generations.values() for target in group]
        self.roles: dict[str, dict[str, str]] = layout["roles"]
        self.encodings: dict[str, dict[str, str]] = layout["encodings"]
        self.forms = [
            self._form(name, inherit(layout["forms"], name))
            for name, keys in layout["forms"].items()
            if "rows" in keys
        ]
        # The decoder takes the first form that knows the opcode, so specific ones come first.
        self.forms.sort(key=lambda form: -form.mask.bit_count())
        self.rows = list(self._rows(sorted(folder.glob("instructions/*.txt"))))
        for target in self.targets:
            self._check_rows(target)
            self._check_overlap(target)

    def rows_in(self, form: Form, target: str) -> list[Row]:
        return [row for row in self.rows if form.takes(row, target)]

    def _targets(self, name: str) -> list[str]:
        if name not in self.generations and name not in self.targets:
            raise TableError(f"unknown target {name}")
        return self.generations.get(name, [name])

    def _form(self, name: str, keys: dict[str, Any]) -> Form:
        encoding, *conditions = keys["rows"].split()
        fields = {key: parse_field(value) for key, value in pairs(keys["fields"])}
        if any(field.first >= 32 * keys["words"] for field in fields.values()):
            raise TableError(f"form {name} has a field past its end")
        fixed = [(parse_field(bits), int(value, 0)) for bits, value in pairs(keys["match"])]
        return Form(
            name=name,
            targets=[target for key in keys["targets"].split() for target in self._targets(key)],
            encoding=encoding,
            conditions=conditions,
            words=keys["words"],
            mask=sum(field.mask for field, _ in fixed),
            match=sum(value << field.first for field, value in fixed),
            first=keys.get("first", 0),
            literal=keys.get("literal", False),
            suffix=keys.get("suffix", ""),
            fields=fields,
        )

    def _rows(self, paths: Iterable[Path]) -> Iterator[Row]:
        for path in paths:
            for number, line in enumerate(path.read_text().splitlines(), 1):
                place = f"{path.name}:{number}"
                if text := line.partition("#")[0].strip():
                    try:
                        yield self._row(text, place)
                    except (TableError, ValueError) as error:
                        raise TableError(f"{place}: {error}") from None

    def _row(self, text: str, place: str) -> Row:
        text, _, flag_text = text.partition("|")
        mnemonic, encoding, opcode_text, *signature = text.split()
        if encoding not in self.encodings:
            raise TableError(f"unknown encoding {encoding}")
        flags = set(flag_text.split())
        if unknown := flags - FORM_FLAGS - DECODER_FLAGS:
            raise TableError(f"unknown flag {min(unknown)}")
        numbers = {
            target: number
            for name, number in pairs(opcode_text, ",")
            for target in self._targets(name)
        }
        opcodes = {target: int(number) for target, number in numbers.items() if number != "-"}
        if signature and "<-" not in signature:
            raise TableError("operands need a <-")
        results, _, sources = " ".join(signature).partition("<-")
        result_roles, _, source_roles = self.encodings[encoding].get("roles", "").partition("<-")
        operands = (
            *self._operands(results.split(), result_roles.split(), is_destination=True),
            *self._operands(sources.split(), source_roles.split(), is_destination=False),
        )
        if len(results.split()) == 2:
            flags.add("two_results")
        return Row(mnemonic, encoding, opcodes, operands, frozenset(flags), place)

    def _operands(
        self, texts: list[str], default_roles: list[str], *, is_destination: bool
    ) -> Iterator[Operand]:
        position = 0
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
            slot = None
            named_slot = self.roles[role].get("slot")
            if named_slot is None:
                slot, position = position, position + 1
            elif named_slot != "none":
                slot = MEMORY_SLOTS.index(named_slot)
            dwords = TYPE_DWORDS[element] * int(count or 1)
            yield Operand(role, element, dwords, is_destination, slot, hidden=text[0] == "(")
        if position > (2 if is_destination else len(MEMORY_SLOTS)):
            raise TableError("too many operands")

    def _check_rows(self, target: str) -> None:
        places: dict[str, str] = {}
        for row in (row for row in self.rows if target in row.opcodes):
            if places.setdefault(row.mnemonic, row.place) != row.place:
                raise TableError(f"{row.place}: {row.mnemonic} repeats {places[row.mnemonic]}")
            forms = [form for form in self.forms if form.takes(row, target)]
            if not forms:
                raise TableError(f"{row.place}: no form takes {row.mnemonic} on {target}")
            for form in forms:
                if form.opcode(row, target) >> form.fields["opcode"].width:
                    raise TableError(f"{row.place}: the opcode does not fit form {form.name}")
                for operand in row.operands:
                    if self.roles[operand.role].get("field", "opcode") not in form.fields:
                        raise TableError(f"{row.place}: form {form.name} has no {operand.role}")

    def _check_overlap(self, target: str) -> None:
        """Only two forms of one row may match the same word, and then one must be narrower."""
        patterns = {
            form.name: [(row, *form.pattern(row, target)) for row in self.rows_in(form, target)]
            for form in self.forms
        }
        for name, entries in patterns.items():
            owners: dict[int, Row] = {}
            for row, _, value in entries:
                if (other := owners.setdefault(value, row)) is not row:
                    raise TableError(f"{row.place}: overlaps {other.place} in form {name}")
        for (name, left), (_, right) in combinations(patterns.items(), 2):
            if not left or not right:
                continue
            left_mask, right_mask = left[0][1], right[0][1]
            common = left_mask & right_mask
            narrower = left_mask != right_mask and common in (left_mask, right_mask)
            owners = {value & common: row for row, _, value in left}
            for row, _, value in right:
                clash = owners.get(value & common)
                if clash and not (clash is row and narrower):
                    raise TableError(f"{row.place}: overlaps {clash.place} in form {name}")
