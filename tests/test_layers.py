"""The folders under src depend one way, and so do the files.

A .c file and the .h of its name are one unit. A unit uses those that it includes, and those that
define what its object refers to, since one header may speak for several .c files.
"""

import graphlib
import itertools
import json
import re
from collections import defaultdict
from pathlib import Path

import pytest

import harness

SOURCE = harness.CHECKOUT / "src"
# Such a comment excuses its unit's use of the file that it names.
MARKER = re.compile(r"// Mutual recursion with (\S+)\.c: \w")


def folders_used():
    uses = defaultdict(set)
    for path in SOURCE.rglob("*.[ch]"):
        folder = str(path.parent.relative_to(SOURCE))
        uses[folder] |= set(re.findall(r'^#include "(.+)/', path.read_text(), re.MULTILINE))
        uses[folder].discard(folder)
    return uses


def test_no_folder_includes_itself_through_another():
    graphlib.TopologicalSorter(folders_used()).prepare()


def test_each_folder_uses_only_those_below_it():
    """The order is that of the table in docs/architecture.md."""
    manual = (harness.CHECKOUT / "docs" / "architecture.md").read_text()
    table = manual[manual.index("| Under `src/`") :].split("\n\n")[0].splitlines()[2:]
    order = [name for row in table for name in re.findall(r"`(\w+)", row.split("|")[1])]
    assert sorted(order) == sorted(path.name for path in SOURCE.iterdir() if path.is_dir())
    for folder, used in folders_used().items():
        allowed = order[order.index(folder.split("/")[0]) :]
        assert {name.split("/")[0] for name in used} <= {*allowed, "wavejit"}, folder


def test_queues_and_back_ends_meet_only_at_the_seam():
    uses = folders_used()
    assert "exec" in uses["gpu"] & uses["backend/cpu"]
    assert "backend" not in {name.split("/")[0] for name in uses["gpu"] | uses["exec"]}
    assert "gpu" not in uses["backend/cpu"]


def unit_of(path, source):
    return str(path.relative_to(source).with_suffix(""))


def calls_between_units(source, build):
    """Only wavejit's own names count: the shim defines libc's too."""
    units = {
        str(Path(entry["directory"], re.search(r" -o (.+) -c ", entry["command"])[1])): path
        for entry in json.loads((build / "compile_commands.json").read_text())
        if (path := Path(entry["file"])).is_relative_to(source)
    }
    listing = harness.execute(["nm", "-APg", *units]).check().stdout
    definers, users = defaultdict(set), defaultdict(set)
    for file, name, kind in re.findall(r"^(.+): (wj_\w+) (\w)", listing, re.MULTILINE):
        (users if kind in "Uw" else definers)[name].add(unit_of(units[file], source))
    return {(a, b): name for name in users for a in users[name] for b in definers[name]}


def pairs_named(pattern, source):
    return {
        (unit_of(path, source), name)
        for path in source.rglob("*.[ch]")
        for name in re.findall(pattern, path.read_text())
    }


def find_circles(source, build):
    """Gives a line for each circle, until none is left without them, and for each false marker."""
    calls = calls_between_units(source, build)
    markers = pairs_named(MARKER, source)
    found = [
        f"{a} and {b} do not call each other, though a comment says so"
        for a, b in sorted(markers)
        if (a, b) not in calls or (b, a) not in calls
    ]
    reasons = dict.fromkeys(pairs_named(r'#include "(.+)\.h"', source), "#include") | calls
    uses = defaultdict(list)
    for a, b in sorted(reasons.keys() - markers):
        if a != b:
            uses[a].append(b)
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return found
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
        steps = list(itertools.pairwise(circle))
        found.append("".join(f"{a} ({reasons[a, b]}) -> " for a, b in steps) + circle[0])
        for a, b in steps:
            uses[a].remove(b)


def test_no_files_depend_on_each_other_in_a_circle():
    circles = find_circles(SOURCE, harness.build_native("all"))
    assert not circles, "\n".join(circles)


A_CALLS_B = "void wj_b(void); void wj_a(void) { wj_b(); }\n"
B_CALLS_A = "void wj_a(void); void wj_b(void) { wj_a(); }\n"
EXPLAINED = "// Mutual recursion with b.c: for a reason.\n"


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (A_CALLS_B, "void wj_b(void) {}", None),
        (A_CALLS_B, B_CALLS_A, "b (wj_a) -> a"),
        (A_CALLS_B, '#include "a.h"\nvoid wj_b(void) {}', "b (#include) -> a"),
        (EXPLAINED + A_CALLS_B, B_CALLS_A, None),
        (EXPLAINED + A_CALLS_B, '#include "a.h"\nvoid wj_b(void) {}', "do not call each other"),
    ],
    ids=["one way", "calls", "call and include", "explained", "falsely explained"],
)
def test_the_check_sees_circles(tmp_path, a, b, expected):
    (tmp_path / "a.h").touch()
    entries = []
    for name, text in (("a", a), ("b", b)):
        path = tmp_path / f"{name}.c"
        path.write_text(text)
        command = ["cc", "-o", str(path.with_suffix(".o")), "-c", str(path)]
        harness.execute(command).check()
        entries.append({"directory": ".", "file": str(path), "command": " ".join(command)})
    (tmp_path / "compile_commands.json").write_text(json.dumps(entries))
    found = find_circles(tmp_path, tmp_path)
    assert [expected in line for line in found] == [True] if expected else not found
