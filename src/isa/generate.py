"""Writes opcodes.h and tables.c. Usage: generate.py TABLE_FOLDER OUTPUT_FOLDER"""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from isa_forms import Field, Form, TableError
from isa_model import Table
from isa_rows import DECODER_FLAGS, Operand, Row
from write_records import write_lines

NOTICE = "// Generated from the instruction table by generate.py."
MATCHED_WORDS = 3


def constant(prefix: str, name: str) -> str:
    return f"WJ_{prefix}{name.upper()}"


def braces(*members: object) -> str:
    return f"{{{', '.join(map(str, members))}}}"


def mnemonics(table: Table) -> list[str]:
    return list(dict.fromkeys(row.mnemonic for row in table.rows))


def header(table: Table) -> Iterator[str]:
    yield NOTICE
    yield "#pragma once"
    yield "typedef enum __attribute__((packed)) {"
    yield from (f"    {constant('', name)}," for name in mnemonics(table))
    yield "    WJ_OPCODE_COUNT,"
    yield "} wj_opcode;"
    yield "enum {"
    yield f"    WJ_MNEMONIC_SIZE = {max(len(row.name) for row in table.rows) + 1},"
    yield f"    WJ_MAX_ROW_OPERANDS = {max(len(row.operands) for row in table.rows)},"
    yield "};"


@cache
def operand_entry(table: Table, operand: Operand) -> str:
    role = table.roles[operand.role]
    return braces(
        constant("READ_", role["reading"]),
        *(constant("FIELD_", role.get(key, "none")) for key in ("field", "acc", "scalar")),
        constant("DATA_", operand.type),
        operand.dwords,
        "WJ_NO_SLOT" if operand.slot is None else operand.slot,
        int(operand.is_destination),
        int(operand.hidden),
    )


def row_entry(table: Table, row: Row, name_number: int) -> str:
    has_two_lengths = "e64" in row.flags and row.encoding != "vop3" and row.operands
    flags = row.flags & DECODER_FLAGS | ({"suffix"} if has_two_lengths else set())
    return braces(
        constant("", row.mnemonic),
        name_number,
        " | ".join(constant("ROW_", flag) for flag in sorted(flags)) or 0,
        constant("FAMILY_", table.encodings[row.encoding]["family"]),
        len(row.operands),
        braces(*(operand_entry(table, operand) for operand in row.operands)),
    )


def field_entry(name: str, field: Field) -> str:
    parts = braces(*(braces(*part) for part in field.parts or [(0, 0)]))
    layout = braces(parts, field.scale, int(field.signed), field.bias)
    return f"[{constant('FIELD_', name)}] = {layout}"


def words(bits: int) -> str:
    return braces(*(hex(bits >> 32 * i & 0xFFFFFFFF) for i in range(MATCHED_WORDS)))


def form_entry(form: Form, first_index: int) -> str:
    return braces(
        words(form.mask),
        words(form.match),
        first_index,
        form.words,
        int(form.literal),
        f'"{form.suffix}"',
        braces(*(field_entry(name, field) for name, field in form.fields.items())),
    )


def array(declaration: str, entries: list[str]) -> Iterator[str]:
    yield f"const {declaration} = {{"
    yield from (f"    {entry}," for entry in entries)
    yield "};"


def source(table: Table) -> Iterator[str]:
    names = {name: number for number, name in enumerate(mnemonics(table))}
    rows = {"{0}": 0}  # Targets share the rows that they have in common.
    forms: list[str] = []
    spans: dict[str, str] = {}
    index: list[int] = []
    for target in table.targets:
        first_form = len(forms)
        for form, its_rows in table.forms[target]:
            forms.append(form_entry(form, len(index)))
            by_opcode = [0] * (1 << form.fields["opcode"].width)
            for row in its_rows:
                entry = row_entry(table, row, names.setdefault(row.name, len(names)))
                by_opcode[form.first + row.opcode] = rows.setdefault(entry, len(rows))
            index += by_opcode
        spans[target] = braces(first_form, len(forms))
    targets = [spans[first] for first in table.first_in_family.values()]
    yield NOTICE
    yield '#include "isa/table.h"'
    yield from array("char wj_mnemonics[][WJ_MNEMONIC_SIZE]", [f'"{name}"' for name in names])
    yield from array("wj_row wj_rows[]", list(rows))
    yield from array("wj_form wj_forms[]", forms)
    yield from array("wj_target_entry wj_targets[WJ_TARGET_COUNT]", targets)
    yield f"const uint16_t wj_row_index[] = {braces(*index)};"


def main() -> None:
    folder, output = map(Path, sys.argv[1:])
    try:
        table = Table(folder)
    except TableError as error:
        sys.exit(f"instruction table: {error}")
    write_lines(output / "opcodes.h", header(table))
    write_lines(output / "tables.c", source(table))


if __name__ == "__main__":
    main()
