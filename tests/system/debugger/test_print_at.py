"""--print-at. The wanted values are worked out here from the source of variables.hip."""

import json
import re

import pytest

from debugger import frames_in, place, run_variables

ITEM = 101  # Lane 5 of the second workgroup.
WAVES = [("gfx90a", "host"), ("gfx1030", "host"), ("gfx1100", "debian13")]


def braces(values):
    return "{" + ", ".join(map(str, values)) + "}"


LARGE = f"{{values = {braces(range(0, 400, 10))}}}"
SHAPE = (
    f"{{inherited = {ITEM}, corners = {{{{x = 0.5, y = 1e+100}}, {{x = 2.5, y = {-ITEM}}}}}, "
    f"low = 5, high = {-ITEM}, colour = blue}}"
)
# A line's mark: its kernel, and some variables each time that the work-item comes there.
LINES = {
    "scalars": (
        "scalars",
        [
            {
                "offset": -10_000_000_000,
                "scale": 1.5,
                "item": ITEM,
                "is_odd": "true",
                "letter": f"{ord('a') + ITEM % 26} '{chr(ord('a') + ITEM % 26)}'",
                "tiny": -ITEM,
                "narrow": 65535 - ITEM,
                "wide": -10_000_000_000 * ITEM,
                "huge": 2**64 - 1 - ITEM,
                "single": 1.5 * ITEM,
                "twice": 0.1 * ITEM,
                "half": 0.25 * ITEM,
                "fixed": 42,
                "nowhere": "0x0",
            }
        ],
    ),
    "aggregates": (
        "aggregates",
        [
            {
                "origin": "{x = 0.5, y = 1e+100}",
                "large": LARGE,
                "row": braces([ITEM, -ITEM, 7]),
                "grid": braces([braces([1, 2]), braces([3, ITEM])]),
                "name": r'"a\"b\n"',
                "shape": SHAPE,
                "bits": f"{{number = {0x3FC00000}, real = 1.5}}",
                "ints": braces([ITEM, 1, 2, 3]),
            }
        ],
    ),
    "after the barrier": ("aggregates", [{"item": ITEM, "shape": SHAPE}]),
    "method": ("aggregates", [{"factor": 3}]),
    "inlined": ("functions", [{"value": v, "doubled": 2 * v} for v in (ITEM, ITEM + 1000)]),
    "called": (
        "functions",
        [{"value": ITEM, "large": LARGE, "point": "{x = 1, y = 20}", "sum": ITEM + 10 + 20}],
    ),
    "realigned": ("functions", [{"value": ITEM, "aligned": ITEM + 5}]),
}


def visits(mark, kernel, items, *options, **settings):
    options = ["--print-at", place(mark), "--work-item", str(items), *options]
    result = run_variables(kernel, options=options, **settings)
    assert result.returncode == 0, result
    return [values for _, values in frames_in(result.stderr)], result


def check(seen, wanted):
    assert len(seen) == len(wanted)
    for values, some in zip(seen, wanted, strict=True):
        assert {name: values.get(name) for name in some} == {k: str(v) for k, v in some.items()}


@pytest.mark.parametrize("mark", LINES)
@pytest.mark.parametrize(("gpu", "stack"), WAVES)
def test_values(gpu, stack, mark):
    kernel, wanted = LINES[mark]
    check(visits(mark, kernel, ITEM, gpu=gpu, stack=stack)[0], wanted)


@pytest.mark.parametrize("engine", ["interpreter", "jit"])
def test_each_engine(engine):
    check(visits("scalars", "scalars", ITEM, "--engine", engine)[0], LINES["scalars"][1])


def test_pointers_and_references():
    (values,), result = visits("scalars", "scalars", ITEM)
    out = int(result.stdout, 16)
    assert (values["out"], values["cell"]) == (hex(out), hex(out + 4 * ITEM))
    assert values["alias"].endswith(f" -> {ITEM}")
    assert visits("method", "aggregates", ITEM)[0][0]["this"].endswith(f" -> {SHAPE}")


def test_vectors_long_arrays_and_lds():
    (values,), _ = visits("aggregates", "aggregates", ITEM)
    assert f"x = 1, y = 2, z = 3, w = {ITEM}" in values["vector"]
    shown = [int(number) for number in re.findall(r"\d+(?=,)", values["many"])]
    assert 50 < len(shown) < 300
    assert shown == list(range(ITEM, ITEM + len(shown)))
    assert values["tile"] == "<in LDS>"


# LLVM 17 miscompiles the next two kernels at -O0: it reloads a register before it restores EXEC.
@pytest.mark.parametrize("gpu", ["gfx90a", "gfx1030"])
def test_recursion(gpu):
    wanted = [{"n": 1, "rest": 1}, {"n": 2, "rest": 1}, {"n": 3, "rest": 2}]
    check(visits("recursive", "recursion", 0, gpu=gpu)[0], wanted)


@pytest.mark.parametrize("gpu", ["gfx90a", "gfx1030"])
@pytest.mark.parametrize(
    ("mark", "items", "wanted"),
    [
        ("loop", 3, [{"item": 100 + i, "total": sum(range(100, 100 + i))} for i in range(3)]),
        ("then", "32-63", [{"item": 39, "total": 303}]),
        ("else", "6-8", [{"item": 6}, {"item": 8}]),
        ("joined", "6-7", [{"item": 6, "total": 304}, {"item": 7, "total": -303}]),
    ],
)
def test_only_the_lanes_that_come_there(gpu, mark, items, wanted):
    check(visits(mark, "control", items, gpu=gpu)[0], wanted)


def test_names():
    seen, _ = visits("declares", "names", 0)
    check(seen, [{"hidden": 1, "each": each, "turn": "{1, 2}"} for each in (3, 4)])
    assert not [name for name in seen[0] if name.startswith("__")]
    check(visits("pack", "names", 0)[0], [{"values": 7, "values#2": 8, "values#3": 9}] * 2)


def test_work_items_in_two_dimensions():
    seen, _ = visits("plane", "plane", "7-8,9")
    assert sorted((values["x"], values["y"]) for values in seen) == [("7", "9"), ("8", "9")]
    seen, _ = visits("plane", "plane", "3,*")
    assert sorted(int(values["y"]) for values in seen) == list(range(16))


def test_optimised_code():
    seen, _ = visits("registers", "registers", 5, flags=("-O2", "-g"))
    check(seen, [{"item": 5, "product": 15, "wide": (15 << 33) + 5, "out": "<optimised out>"}])


@pytest.mark.parametrize(("options", "count"), [([], 16), (["--print-limit", "3"], 3)])
def test_output_is_bounded(options, count):
    seen, result = visits("scalars", "scalars", "*", *options)
    assert len(seen) == count
    assert "there was more; choose with --work-item, or raise --print-limit" in result.stderr


def test_json(tmp_path):
    visits("inlined", "functions", 2, "--report-json", tmp_path / "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["findings"] == []
    assert [look["sides"][0]["variables"] for look in report["looks"]] == [
        [{"function": "inlined", "lane": 2, "values": {"value": str(v), "doubled": str(2 * v)}}]
        for v in (2, 1002)
    ]


@pytest.mark.parametrize(
    ("mark", "flags", "message"),
    [
        ("nothing", ("-O0", "-g"), "has no device code; choose a statement, or rebuild with -g"),
        ("plane", ("-O0", "-g"), "no work-item that was chosen came there"),
        ("loop", ("-O2",), "has lines of that file; check its name, or rebuild with -g -O0"),
    ],
)
def test_a_line_that_shows_nothing_is_explained(mark, flags, message):
    seen, result = visits(mark, "control", "*", flags=flags)
    assert not seen
    assert message in result.stderr


@pytest.mark.parametrize(
    "option",
    [
        "--print-at=a.hip",
        "--print-at=a.hip:0",
        "--print-at=a.hip:3x",
        "--print-at=:3",
        "--work-item=3-1",
        "--work-item=1,2,3,4",
        "--work-item=-1",
        "--watch=a.hip:3+",
        "--watch=0x20-0x10",
        "--watch=0x20,0",
    ],
)
def test_bad_values(option):
    result = run_variables(options=[option])
    name, value = option.split("=")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"{name} takes" in result.stderr
    assert f"not '{value}'" in result.stderr
