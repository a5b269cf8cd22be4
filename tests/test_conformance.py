"""The runner of AMD's tests, against a stand-in for a GoogleTest program."""

import argparse
import sys
from pathlib import Path
from xml.etree import ElementTree

from conformance import Outcome, googletest, libraries, results

PROGRAM = """
import os, sys, time
for name in open(sys.argv[-1].split("=")[1]).read().strip().split("=")[1].split(":"):
    print("[ RUN      ]", name, flush=True)
    if name == "a.crashes": os._exit(3)
    if name == "a.hangs": time.sleep(600)
    if name == "a.gives_up": print("Skipped test due to limited memory environment.")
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
    "a.launches": "passed",
}


def run(script):
    program = libraries.Program(Path("p"), [sys.executable, "-c", script], dict.fromkeys(VERDICTS))
    arguments = argparse.Namespace(minutes=5, seed=1, patience=3 / libraries.CASE_SECONDS)
    return list(libraries.run_programs([program], arguments))


def test_each_case_gets_its_verdict(tmp_path):
    outcomes = run(PROGRAM)
    assert [(o.name, o.verdict) for o in outcomes] == [(f"p:{n}", v) for n, v in VERDICTS.items()]
    assert [o.name for o in outcomes if o.launched] == ["p:a.launches"]
    results.write_junit(tmp_path / "junit.xml", {"s": outcomes})
    counts = ElementTree.parse(tmp_path / "junit.xml").find("testsuite").attrib
    assert counts == {"name": "s", "tests": "7", "failures": "3", "skipped": "2"}


def test_a_program_that_runs_nothing_fails():
    assert [(o.name, o.verdict) for o in run("pass")] == [("p:(start)", "failed")]


def test_a_sample_reaches_every_family_first():
    listing = "Running main()\nbig/0.  # TypeParam = int\n"
    listing += "".join(f"  t/{n}  # GetParam() = {n}\n" for n in range(99)) + "small.\n  t\n  u\n"
    names = googletest.parse_listing(listing)
    order = libraries.sample_order(names, 1)
    assert len(names) == 101 and sorted(order) == sorted(names)
    assert {"small.t", "small.u"} < set(order[:3])
    assert order == libraries.sample_order(names, 1) != libraries.sample_order(names, 2)


def test_known_failures_hold_only_in_their_place(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "KNOWN_FAILURES", tmp_path / "known")
    results.KNOWN_FAILURES.write_text("# comment\ns * gfx90a p:a.* | 1 != 2 | Its own race.\n")
    failure = Outcome("p:a.b", "failed", detail="since 1 != 2")
    assert results.explained(failure, "s", "rocm7", "gfx90a").detail == "Its own race."
    assert results.explained(failure, "s", "rocm7", "gfx908") == failure
    other = Outcome("p:a.b", "failed", detail="a crash")
    assert results.explained(other, "s", "rocm7", "gfx90a") == other
