"""Writes targets.h and targets.c. Usage: write_records.py OUTPUT_FOLDER"""

import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from target_table import Chip, TargetError, Targets, load

NOTICE = "// Generated from targets.toml by write_records.py."


def header(table: Targets) -> Iterator[str]:
    yield from (NOTICE, "#pragma once", "#include <stdbool.h>", "#include <stdint.h>")
    yield "typedef enum {"
    yield from (f"    WJ_{name.upper()}," for name in table.chips)
    yield "    WJ_TARGET_COUNT,"
    yield "} wj_target;"
    yield f"enum {{ WJ_PRESET_COUNT = {len(table.products)} }};"
    yield f'#define WJ_DEFAULT_GPU "{next(iter(table.chips))}"'
    families = sorted({chip.family for chip in table.chips.values()})
    yield f'#define WJ_FAMILY_NAMES "{", ".join(families)}"'
    for name, members in table.groups.items():
        bits = sum(1 << i for i, chip in enumerate(table.chips) if chip in members)
        yield f"#define WJ_GROUP_{name.upper().replace('+', '_ON')} UINT64_C({bits:#x})"
    yield "typedef struct {"
    yield from (f"    uint16_t {name}; // {meaning}" for name, meaning in table.numbers.items())
    yield from (f"    bool {name}; // {meaning}" for name, meaning in table.flags.items())
    yield "} wj_target_facts;"


def facts(chip: Chip) -> Mapping[str, object]:
    return chip.numbers | dict.fromkeys(sorted(chip.flags), True)


def device(chip: Chip, number: int) -> Mapping[str, object]:
    members = dict(chip.device)
    members["vram_bytes"] = int(members.pop("vram_mib")) << 20
    return members | {
        "name": chip.name,
        "product": chip.product,
        "target": number,
        "target_version": chip.version,
        "wave_size": chip.wave_sizes[0],
    }


def identity(chip: Chip, table: Targets) -> Mapping[str, object]:
    return {
        "family": chip.family,
        "generic": chip.generic,
        "elf_machine": chip.elf_machine,
        "generic_elf_machine": table.generics.get(chip.generic, chip.elf_machine),
        "block_versions": chip.block_versions,
    }


def initialiser(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'.{key} = {initialiser(its)}' for key, its in value.items())}}}"
    if isinstance(value, list):
        return f"{{{', '.join(map(initialiser, value))}}}"
    return json.dumps(value) + "U" * (type(value) is int)


def source(table: Targets) -> Iterator[str]:
    yield from (NOTICE, '#include "target/device.h"')
    chips, names = table.chips.values(), list(table.chips)
    arrays = {
        "wj_target_facts wj_facts": [facts(chip) for chip in chips],
        "wj_target_identity wj_identities": [identity(chip, table) for chip in chips],
        "wj_device wj_presets": [device(chip, names.index(chip.name)) for chip in table.products],
    }
    for declaration, records in arrays.items():
        yield f"const {declaration}[{len(records)}] = {{"
        yield from (f"    {initialiser(record)}," for record in records)
        yield "};"


def write_lines(path: Path, lines: Iterator[str]) -> None:
    text = "\n".join(lines) + "\n"
    # An untouched header spares everything that includes it a rebuild.
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> None:
    output = Path(sys.argv[1])
    try:
        table = load()
    except TargetError as error:
        sys.exit(f"targets.toml: {error}")
    write_lines(output / "targets.h", header(table))
    write_lines(output / "targets.c", source(table))


if __name__ == "__main__":
    main()
