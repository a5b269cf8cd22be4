"""The runner of AMD's tests, against stand-ins for their programs."""

import argparse
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import harness
from acceptance import suites as acceptance_suites
from conformance import (
    Outcome,
    case_tables,
    frameworks,
    libraries,
    results,
    sampling,
    suites,
    table,
    usage,
)

PROGRAM = """
import os, sys, time
for name in sys.argv[-1].split("=")[1].split(":"):
    print("[ RUN      ]", name, flush=True)
    if name == "a.crashes": os._exit(3)
    if name == "a.hangs": time.sleep(600)
    if name == "a.gives_up": print("Skipped test due to limited memory environment.")
    if name == "a.tabulates": print("16, 16, n/a, SKIPPED")
    kernel = "saxpy" if name == "a.launches" else "__amd_rocclr_copyBuffer"
    print(f"logging: dispatch pid=1 name={kernel}")
    mark = {"a.fails": " FAILED ", "a.skips": " SKIPPED"}.get(name, "      OK")
    print(f"[ {mark} ] {name}, where GetParam() = 1 (0 ms)", flush=True)
"""
VERDICTS = {
    "a.copies": "passed",
    "a.crashes": "failed",
    "a.fails": "failed",
    "a.skips": "skipped",
    "a.hangs": "timeout",
    "a.gives_up": "skipped",
    "a.tabulates": "skipped",
    "a.launches": "passed",
}


def run(script, names=VERDICTS, path="p"):
    program = libraries.Program(Path(path), [sys.executable, "-c", script], dict.fromkeys(names))
    arguments = argparse.Namespace(minutes=5, seed=1, patience=3 / libraries.CASE_SECONDS)
    return list(libraries.run_programs([program], arguments))


def test_each_case_gets_its_verdict(tmp_path):
    outcomes = run(PROGRAM)
    assert [(o.name, o.verdict) for o in outcomes] == [(f"p:{n}", v) for n, v in VERDICTS.items()]
    assert [o.name for o in outcomes if o.launched] == ["p:a.launches"]
    assert "the program's threads used 0 s of a core, and wavejit's 0 s" in outcomes[4].detail
    results.write_junit(tmp_path / "junit.xml", {"s": outcomes})
    counts = ElementTree.parse(tmp_path / "junit.xml").find("testsuite").attrib
    assert counts == {"name": "s", "tests": "8", "failures": "3", "skipped": "3"}


def test_thrust_has_marks_of_its_own():
    script = """
import sys, time
for name in sys.argv[2:]:
    print(f"Running {name}...", end="", flush=True)
    if name == "Hangs": time.sleep(600)
    if name == "Launches": print("logging: dispatch pid=1 name=saxpy")
    mark = {"Fails": "[FAILURE]     ", "Excused": "[KNOWN FAILURE]"}.get(name, "[PASS]  2.63 ms")
    print(f"\\r{mark}  {name}", flush=True)
"""
    outcomes = run(script, ["Launches", "Fails", "Hangs", "Excused"], "test_thrust_a")
    assert [o.verdict for o in outcomes] == ["passed", "failed", "timeout", "skipped"]
    assert [o.launched for o in outcomes] == [True, False, False, False]


def test_a_program_that_runs_nothing_fails():
    assert [(o.name, o.verdict) for o in run("pass")] == [("p:(start)", "failed")]


def test_a_program_that_ignores_its_filter_fails():
    [outcome] = run("print('[ RUN      ] b.other\\n[       OK ] b.other')")
    assert outcome.verdict == "failed" and "ran b.other" in outcome.detail


def test_names_beyond_one_argument_still_run():
    names = [f"a.{'x' * 9000}{n}" for n in range(40)]
    assert [o.name for o in run(PROGRAM, names)] == [f"p:{name}" for name in names]


def test_a_sample_reaches_every_family_first():
    listing = "Running main()\nbig/0.  # TypeParam = int\n"
    listing += "".join(f"  t/{n}  # GetParam() = {n}\n" for n in range(99)) + "small.\n  t\n  u\n"
    names = frameworks.GOOGLETEST.parse_listing(listing)
    order = sampling.sample_order(names, 1)
    assert len(names) == 101 and sorted(order) == sorted(names)
    assert {"small.t", "small.u"} < set(order[:3])
    assert order == sampling.sample_order(names, 1) != sampling.sample_order(names, 2)


def test_the_long_tiers_come_last():
    long = ["nightly/a.t/0", "daily_lapack/a.t/0", "_/a.t/nightly_0", "_/a.t/stress_0"]
    short = ["quick/a.t/0", "pre_checkin/a.t/0", "_/a.t/quick_0", "_/a.t/quick_nightly_0"]
    fft = "a.t/real_len_{0}_{0}_single_op_batch_2_istride_1_R_idist_1_odist_1_ioffset_0".format
    order = sampling.sample_order([*long, fft(2048), *short, fft(1024)], 1)
    long, short = [*long, fft(2048)], [*short, fft(1024)]
    assert (set(order[:5]), set(order[5:])) == (set(short), set(long))


def test_a_program_with_only_long_cases_waits_for_the_others():
    long, short = (libraries.Program(Path(), [], {name: None}) for name in ("nightly/a.t", "a.t"))
    assert libraries.due([long, short]) == [short]
    short.waiting.clear()
    assert libraries.due([long, short]) == [long]


def test_a_thinned_table_keeps_every_kind_of_record():
    header = b"rocBLAS\0" + bytes(8) + b"ROCblas\0"
    common = [b"gemm\0\0\0" + bytes([n]) for n in range(200)]
    table = header + b"".join(common) + b"axpy\0\0\0\0"
    part = case_tables.thinned(table, 1)
    *records, last = (part[at : at + 8] for at in range(len(header), len(part), 8))
    assert part.startswith(header) and last.startswith(b"axpy")
    assert len(set(records) & set(common)) == len(records) == case_tables.RECORDS_OF_A_KIND
    assert part == case_tables.thinned(table, 1) != case_tables.thinned(table, 2)


def test_time_is_counted_by_its_owner():
    script = """
import ctypes, sys, threading, time
def spin(name, seconds):
    ctypes.CDLL(None).prctl(15, name)
    while time.thread_time() < seconds: pass
    print(flush=True)
    sys.stdin.read()
threading.Thread(target=spin, args=(b"wavejit-worker", 0.6)).start()
spin(b"program", 0.2)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], process_group=0, **pipes) as process:
        process.stdout.read(2)
        used = usage.seconds_by_owner(process.pid)
    assert used == pytest.approx({"wavejit": 0.6, "program": 0.2}, abs=0.1)


def test_known_failures_hold_only_in_their_place(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "KNOWN_FAILURES", tmp_path / "known")
    results.KNOWN_FAILURES.write_text("# comment\ns * gfx90a p:a.* | 1 != 2 | Its own race.\n")
    failure = Outcome("p:a.b", "failed", detail="since 1 != 2")
    assert results.explained(failure, "s", "rocm7", "gfx90a").detail == "Its own race."
    assert results.explained(failure, "s", "rocm7", "gfx908") == failure
    for verdict in ("skipped", "timeout"):
        unlike = Outcome("p:a.b", verdict, detail="since 1 != 2")
        assert results.explained(unlike, "s", "rocm7", "gfx90a") == unlike
    other = Outcome("p:a.b", "failed", detail="a crash")
    assert results.explained(other, "s", "rocm7", "gfx90a") == other


@pytest.mark.parametrize("package", [suites, acceptance_suites], ids=lambda each: each.__name__)
def test_every_long_suite_can_be_loaded(package):
    modules = harness.modules_of(package)
    assert modules
    assert all(module.STACKS for module in modules.values())


def test_a_recorded_run_replaces_its_row_and_counts_only_launches():
    outcomes = [
        Outcome("a", "passed", launched=True),
        Outcome("b", "passed"),
        Outcome("c", "timeout", launched=True),
        Outcome("d", "known", detail="It skips on this GPU."),
        Outcome("e", "known", detail="It overruns its own array."),
    ]
    arguments = argparse.Namespace(minutes=2, patience=1)
    page = f"Before\n\n{table.HEAD}\nAfter\n"
    for gpu, existing in (("gfx90a", 7), ("gfx1100", 8), ("gfx90a", 9000)):
        row = table.row_of(("rocfft", "rocm7", gpu), arguments, outcomes, existing, "abc")
        page, rows = table.with_row(page, row)
    assert page == (
        f"Before\n\n{table.HEAD}"
        "| rocfft | rocm7 | gfx1100 | 2 min | abc | 8 | 5 | 2 | 1 | 1 | 2 |\n"
        "| rocfft | rocm7 | gfx90a | 2 min | abc | 9,000 | 5 | 2 | 1 | 1 | 2 |\n\nAfter\n"
    )
    assert table.headline(rows, ["rocfft"]) == (
        "1 cases that launch a library's kernel pass, out of 9,000 cases"
    )


def test_the_readme_repeats_the_table():
    _, rows = table.with_row(table.PAGE.read_text(), ("", "", ""))
    assert table.headline(rows, libraries.SUITES) in table.README.read_text()
