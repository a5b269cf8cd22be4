"""--watch. Work-item i writes 1000 + i to cell i, and then item 70 adds 3 to cell 5."""

import re

import pytest

from debugger import frames_in, place, run_variables


def watch(what, *options, **settings):
    result = run_variables("writers", options=["--watch", what, *options], **settings)
    assert result.returncode == 0, result
    return re.findall(r"^wavejit: write: (.+\n(?:  .+\n)+)", result.stderr, re.MULTILINE), result


def items_of(reports):
    return sorted(int(re.match(r"work-item \((\d+),", report)[1]) for report in reports)


@pytest.mark.parametrize("engine", ["interpreter", "jit"])
@pytest.mark.parametrize(
    ("gpu", "level"), [("gfx90a", "-O0"), ("gfx90a", "-O2"), ("gfx1030", "-O0")]
)
def test_each_write_has_its_value_line_and_lane(gpu, level, engine):
    reports, result = watch(f"{place('made')}+20", "--engine", engine, gpu=gpu, flags=(level, "-g"))
    store, atomic = sorted(reports, key=lambda report: "updates" in report)
    address = hex(int(result.stdout, 16) + 20)
    assert store.startswith(f"work-item (5, 0, 0) writes 4 bytes at {address}, offset 20 of its")
    assert ": 1005 (" in store
    assert f"{place('write')}:" in store
    assert "wave 0, lane 5\n" in store
    assert atomic.startswith(f"work-item (70, 0, 0) updates 4 bytes at {address}")
    assert "with the operand 3 (" in atomic
    assert f"{place('atomic')}:" in atomic


@pytest.mark.parametrize("kind", ["managed", "pinned", "pooled"])
def test_each_kind_of_memory(kind):
    options = ["--watch", place(kind), "--work-item", "0-3"]
    result = run_variables(kind, options=options, stack="debian13", flags=("-O2", "-g"))
    start = int(result.check().stdout, 16)
    assert re.findall(r"write: .* at (0x\w+), offset (\d+)", result.stderr) == [
        (hex(start + 4 * item), str(4 * item)) for item in range(4)
    ]


def test_a_swap_says_what_it_expects():
    (report,), _ = watch(f"{place('made')}+1020")
    assert re.search(r"operand 34 \(.*\), only if it holds 12 \(", report)


def test_a_range_and_its_variables():
    reports, _ = watch(f"{place('made doubles')}+{8 * 100 + 7},2")
    assert items_of(reports) == [100, 101]
    assert sorted(re.search(r"double (\S+)\n", report)[1] for report in reports) == ["50", "50.5"]
    assert sorted(frames_in(report)[0][1]["item"] for report in reports) == ["100", "101"]


def test_a_whole_allocation_is_bounded_and_can_be_narrowed():
    reports, result = watch(place("made"))
    assert len(reports) == 16
    assert "there was more" in result.stderr
    assert items_of(watch(place("made"), "--work-item", "150-152")[0]) == [150, 151, 152]


def test_a_range_of_addresses():
    reports, _ = watch(f"0x1000-{2**47}", "--work-item", "9", flags=("-O2", "-g"))
    assert items_of(report for report in reports if "in kernel writers" in report) == [9, 9]


@pytest.mark.parametrize(
    ("what", "message"),
    [
        (place("write"), "nothing was allocated at that line"),
        (f"{place('made')}+1000", "no work-item that was chosen wrote there"),
        (f"{place('made')}+1024", "that offset is past the end of what the line allocates"),
        ("0x1000,64", "no work-item that was chosen wrote there"),
    ],
)
def test_a_watch_that_shows_nothing_is_explained(what, message):
    reports, result = watch(what)
    assert not reports
    assert message in result.stderr
