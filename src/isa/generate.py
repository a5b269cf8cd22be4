"""Writes opcodes.h and tables.c. Usage: generate.py TABLE_FOLDER OUTPUT_FOLDER"""

import sys
from collections.abc import Iterator
from pathlib import Path

from isa_model import DECODER_FLAGS, Field, Form, Operand, Row, Table, TableError

NOTICE = "// Generated from the instruction table by generate.py."


def constant(prefix: str, name: str) -> str:
    return f"WJ_{prefix}{name.upper()}"


def mnemonics(table: Table) -> list[str]:
    return list(dict.fromkeys(row.mnemonic for row in table.rows))


def header(table: Table) -> Iterator[str]:
    names = mnemonics(table)
    yield NOTICE
    yield "#pragma once"
    yield "typedef enum __attribute__((packed)) {"
    yield from (f"    {constant('', name)}," for name in names)
    yield "    WJ_OPCODE_COUNT,"
    yield "} wj_opcode;"
    yield "enum {"
    yield f"    WJ_MNEMONIC_SIZE = {max(map(len, names)) + 1},"
    yield f"    WJ_MAX_ROW_OPERANDS = {max(len(row.operands) for row in table.rows)},"
    yield "};"


def operand_entry(table: Table, operand: Operand) -> str:
    role = table.roles[operand.role]
    members = [
        constant("READ_", role["reading"]),
        *(constant("FIELD_", role.get(key, "none")) for key in ("field", "acc", "scalar")),
        constant("DATA_", operand.type),
        str(operand.dwords),
        "WJ_NO_SLOT" if operand.slot is None else str(operand.slot),
        str(int(operand.is_destination)),
        str(int(operand.hidden)),
    ]
    return f"{{{', '.join(members)}}}"


def row_entry(table: Table, row: Row) -> str:
    family = constant("FAMILY_", table.encodings[row.encoding]["family"])
    flags = " | ".join(constant("ROW_", flag) for flag in sorted(row.flags & DECODER_FLAGS))
    operands = ", ".join(operand_entry(table, operand) for operand in row.operands)
    return (
        f"    {{{constant('', row.mnemonic)}, {flags or 0}, {family}, {len(row.operands)}, "
        f"{{{operands}}}}},"
    )


def field_entry(name: str, field: Field) -> str:
    return (
        f"[{constant('FIELD_', name)}] = "
        f"{{{field.first}, {field.width}, {field.scale}, {int(field.signed)}, {field.bias}}}"
    )


def form_entry(form: Form, first_index: int) -> str:
    fields = ", ".join(field_entry(name, field) for name, field in form.fields.items())
    return (
        f"    {{{form.mask:#x}, {form.match:#x}, {first_index}, {form.words}, "
        f'{int(form.literal)}, "{form.suffix}", {{{fields}}}}}, // {form.name}'
    )


def source(table: Table) -> Iterator[str]:
    yield NOTICE
    yield '#include "isa/table.h"'
    yield "const char wj_mnemonics[WJ_OPCODE_COUNT][WJ_MNEMONIC_SIZE] = {"
    yield from (f'    "{name}",' for name in mnemonics(table))
    yield "};"
    yield "const wj_row wj_rows[] = {"
    yield "    {0},"
    yield from (row_entry(table, row) for row in table.rows)
    yield "};"

    row_numbers = {row.place: number for number, row in enumerate(table.rows, 1)}
    forms: list[str] = []
    ranges: list[str] = []
    index: list[int] = []
    for target in table.targets:
        first_form = len(forms)
        for form in (form for form in table.forms if target in form.targets):
            forms.append(form_entry(form, len(index)))
            by_opcode = [0] * (1 << form.fields["opcode"].width)
            for row in table.rows_in(form, target):
                by_opcode[form.opcode(row, target)] = row_numbers[row.place]
            index += by_opcode
        ranges.append(f"    [{constant('', target)}] = {{{first_form}, {len(forms)}}},")
    yield from ("const wj_form wj_forms[] = {", *forms, "};")
    yield from ("const wj_form_range wj_target_forms[WJ_TARGET_COUNT] = {", *ranges, "};")
    yield f"const uint16_t wj_row_index[] = {{{', '.join(map(str, index))}}};"


def main() -> None:
    folder, output = map(Path, sys.argv[1:])
    try:
        table = Table(folder)
    except TableError as error:
        sys.exit(f"instruction table: {error}")
    for name, lines in (("opcodes.h", header(table)), ("tables.c", source(table))):
        path, text = output / name, "\n".join(lines) + "\n"
        # An untouched header spares everything that includes it a rebuild.
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


if __name__ == "__main__":
    main()
