"""The whole table, and the checks that it is consistent."""

import tomllib
from collections import defaultdict
from itertools import combinations
from pathlib import Path

from isa_forms import Form, Keys, TableError, forms_of
from isa_rows import Row, RowReader
from target_table import load


class Table:
    def __init__(self, folder: Path) -> None:
        layout = tomllib.loads((folder / "encodings.toml").read_text())
        layout |= tomllib.loads((folder / "forms.toml").read_text())
        chips = load()
        # The chips of a family have the same instructions, so only the first has rows and forms.
        self.first_in_family = chips.first_in_family
        layout["groups"] = {
            name: [target for target in members if self.first_in_family[target] == target]
            for name, members in chips.groups.items()
        }
        self.targets: list[str] = layout["groups"]["all"]
        self.roles: dict[str, Keys] = layout["roles"]
        self.encodings: dict[str, dict[str, str]] = layout["encodings"]
        reader = RowReader(folder, layout)
        paths = sorted(folder.glob("instructions/*.txt"))
        self.rows = [row for path in paths for row in reader.read(path)]
        # For each target, its forms with the rows that they take.
        self.forms: dict[str, list[tuple[Form, list[Row]]]] = {}
        for target in self.targets:
            groups = [name for name, its in layout["groups"].items() if target in its]
            rows = self.rows_of(target)
            self.forms[target] = sort_into(forms_of(layout, groups), rows)
            self._check_rows(rows, self.forms[target])
            check_overlap(self.forms[target])

    def rows_of(self, target: str) -> list[Row]:
        first = self.first_in_family[target]
        return [row for row in self.rows if row.target == first]

    def _check_rows(self, rows: list[Row], forms: list[tuple[Form, list[Row]]]) -> None:
        places: dict[str, str] = {}
        taken = {(row.place, row.encoding) for _, its in forms for row in its}
        for row in rows:
            if places.setdefault(row.mnemonic, row.place) != row.place:
                raise TableError(f"{row.place}: {row.mnemonic} repeats {places[row.mnemonic]}")
            if (row.place, row.encoding) not in taken:
                raise TableError(f"{row.place}: no form takes {row.mnemonic} on {row.target}")
        for form, its in forms:
            opcodes = 1 << form.fields["opcode"].width
            for row in its:
                if form.first + row.opcode >= opcodes:
                    raise TableError(f"{row.place}: the opcode does not fit form {form.name}")
                for operand in row.operands:
                    if self.roles[operand.role].get("field", "opcode") not in form.fields:
                        raise TableError(f"{row.place}: form {form.name} has no {operand.role}")


def sort_into(forms: list[Form], rows: list[Row]) -> list[tuple[Form, list[Row]]]:
    by_encoding = defaultdict(list)
    for row in rows:
        by_encoding[row.encoding].append(row)
    filled = [
        (form, [row for row in by_encoding[form.encoding] if form.takes(row.flags)])
        for form in forms
    ]
    return [(form, its) for form, its in filled if its]


def check_overlap(forms: list[tuple[Form, list[Row]]]) -> None:
    """Two forms may match the same words only if one is narrower, and extends the other's row."""
    patterns = []
    for form, rows in forms:
        owners: dict[int, Row] = {}
        for row in rows:
            if (other := owners.setdefault(form.pattern(row.opcode)[1], row)) is not row:
                raise TableError(f"{row.place}: overlaps {other.place} in form {form.name}")
        if "is_second" not in form.fields:
            patterns.append((form, form.pattern(0)[0], owners))
    for (form, left_mask, left), (other_form, right_mask, right) in combinations(patterns, 2):
        if (form.match ^ other_form.match) & form.mask & other_form.mask:
            continue
        common = left_mask & right_mask
        narrower = left_mask != right_mask and common in (left_mask, right_mask)
        owners = {value & common: row for value, row in left.items()}
        for value, row in right.items():
            clash = owners.get(value & common)
            if clash and not (narrower and (clash is row or "prefix" in form.fields)):
                raise TableError(f"{row.place}: overlaps {clash.place} in form {form.name}")
