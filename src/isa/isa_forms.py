"""Reads forms.toml: the bit layouts, as each target has them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Keys = dict[str, Any]


class TableError(Exception):
    """A mistake in the table."""


@dataclass(frozen=True)
class Field:
    parts: tuple[tuple[int, int], ...] = ()  # First bit and width, from the value's low bits up.
    scale: int = 1
    bias: int = 0
    signed: bool = False

    @property
    def width(self) -> int:
        return sum(width for _, width in self.parts)

    @property
    def mask(self) -> int:
        return self.place(-1)

    def place(self, value: int) -> int:
        """Returns an instruction that has `value` in these bits and nothing else."""
        bits = 0
        for first, width in self.parts:
            bits |= (value & (1 << width) - 1) << first
            value >>= width
        return bits


@dataclass(frozen=True)
class Form:
    name: str
    encoding: str
    conditions: tuple[str, ...]
    words: int
    mask: int
    match: int
    first: int
    literal: bool
    suffix: str
    fields: dict[str, Field]

    def takes(self, flags: frozenset[str]) -> bool:
        return all((flag.lstrip("!") in flags) != (flag[0] == "!") for flag in self.conditions)

    def pattern(self, opcode: int) -> tuple[int, int]:
        """Returns the mask and the value of the bits that identify a row in this form."""
        field = self.fields["opcode"]
        return self.mask | field.mask, self.match | field.place(self.first + opcode)


def parse_field(text: str, start: int = 0) -> Field:
    if text.isdigit():
        return Field(bias=int(text))
    found = re.fullmatch(r"((?:\d+:\d+,?)+)(?:\*(\d+))?(?:\+(\d+))?(s)?", text)
    if not found:
        raise TableError(f"bad field {text}")
    bits, scale, bias, signed = found.groups()
    parts = tuple((start + int(first), int(width)) for first, width in pairs(bits, ",", ":"))
    if any(first % 32 + width > 32 for first, width in parts):
        raise TableError(f"field {text} crosses a word")
    return Field(parts, int(scale or 1), int(bias or 0), bool(signed))


def pairs(text: str, separator: str | None = None, sign: str = "=") -> Iterator[tuple[str, str]]:
    for item in text.split(separator):
        key, _, value = item.partition(sign)
        yield key, value


def inherit(layouts: Keys, name: str, groups: list[str]) -> Keys:
    """Returns a layout's keys, over those that it is like and under those for `groups`."""
    own = layouts[name]
    parents = [inherit(layouts, parent, groups) for parent in own.get("like", [])]
    merged: Keys = {"match": "", "fields": ""}
    for part in [*parents, own, *(own[key] for key in own if key in groups)]:
        joined = {key: f"{merged[key]} {part.get(key, '')}" for key in ("match", "fields")}
        merged |= part | joined
    return merged


def fields_of(keys: Keys, start: int = 0) -> dict[str, Field]:
    texts = dict(pairs(keys["fields"]))
    return {name: parse_field(text, start) for name, text in texts.items() if text != "-"}


def plain_form(name: str, keys: Keys) -> Form:
    encoding, *conditions = keys["rows"].split()
    fields = fields_of(keys)
    if any(field.mask >> 32 * keys["words"] for field in fields.values()):
        raise TableError(f"form {name} has a field past its end")
    fixed = {parse_field(bits): int(value, 0) for bits, value in pairs(keys["match"])}
    return Form(
        name=name,
        encoding=encoding,
        conditions=tuple(conditions),
        words=keys["words"],
        mask=sum(field.mask for field in fixed),
        match=sum(field.place(value) for field, value in fixed.items()),
        first=keys.get("first", 0),
        literal=keys.get("literal", False),
        suffix=keys.get("suffix", ""),
        fields=fields,
    )


def extended_form(base: Form, name: str, keys: Keys) -> Form:
    source = base.fields["src0"]
    return Form(
        name=f"{base.name}_{name}",
        encoding=base.encoding,
        conditions=(*base.conditions, *keys["rows"].split()),
        words=base.words + 1,
        mask=base.mask | source.mask,
        match=base.match | source.place(keys["source"]),
        first=base.first,
        literal=False,
        suffix=keys["suffix"],
        fields=base.fields | fields_of(keys, 32 * base.words),
    )


def forms_of(layout: Keys, groups: list[str]) -> list[Form]:
    """The forms of the target that belongs to `groups`, in the order that the decoder tries."""

    def applies(keys: Keys) -> bool:
        return "targets" not in keys or any(key in groups for key in keys["targets"].split())

    forms = []
    for name in (name for name, keys in layout["forms"].items() if "rows" in keys):
        keys = inherit(layout["forms"], name, groups)
        if not applies(keys):
            continue
        base = plain_form(name, keys)
        forms.append(base)
        for extension in keys.get("extensions", []):
            if applies(added := inherit(layout["extensions"], extension, groups)):
                forms.append(extended_form(base, extension, added))
    # The decoder takes the first form that knows the opcode, so specific ones come first.
    return sorted(forms, key=lambda form: -form.mask.bit_count())
