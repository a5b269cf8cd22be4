"""What the command makes of findings: statuses, folding, filters and formats."""

import json
import os
import pty
import re
import signal
import subprocess

import pytest

import harness
from checkers import FOLDER, kernel_of, line_of, watch

MEMORY = ["--check", "memory"]


def at(comment):
    return line_of("scenes.hip", comment)


def kernels(report):
    return [kernel_of(finding["sides"][0]) for finding in report["findings"]]


def test_repeats_in_all_processes_are_one_finding(hip, scenes):
    script = '"$0" overrun; "$0" overrun; exit 0'
    result, report = watch(hip, "sh", "-c", script, scenes, options=MEMORY)
    (finding,) = report["findings"]
    assert (result.returncode, finding["count"]) == (1, 10)
    frames = [(frame["function"], frame["line"]) for frame in finding["sides"][0]["frames"]]
    assert frames == [("put", at("store")), ("overrun", at("call"))]
    assert result.stderr.count("wavejit: out-of-bounds: 4-byte write") == 1
    assert re.search(rf"inlined at {FOLDER}/scenes.hip:{at('call')}:\d+, in overrun", result.stderr)
    assert "\033" not in result.stderr


def test_without_debug_information_there_is_a_symbol(hip):
    result, _ = watch(hip, hip.build(FOLDER / "scenes.hip", "-O3"), "other", options=MEMORY)
    assert re.search(r"\n +at other_overrun\(int\*\)\+0x\w+\n", result.stderr), result


@pytest.mark.parametrize(
    ("arguments", "options", "status"),
    [
        (["7"], [], 7),
        (["other", "7"], [], 1),
        (["other"], ["--error-exitcode", "42"], 42),
        (["other", "7"], ["--error-exitcode", "0"], 7),
    ],
)
def test_status(hip, scenes, arguments, options, status):
    assert hip.run(scenes, *arguments, options=[*MEMORY, *options]).returncode == status


def test_a_process_that_outlives_the_program_is_heard(hip, scenes):
    """The program ends as soon as its child has a kernel running."""
    script = '(sleep 2 | "$0" overrun pause other &) | head -n 1'
    _, report = watch(hip, "sh", "-c", script, scenes, options=MEMORY)
    assert kernels(report) == ["overrun", "other_overrun"]


def test_signals_reach_the_program_and_its_death_is_passed_on():
    command = [harness.WAVEJIT, *MEMORY, "--", "sh", "-c", "echo ready; exec sleep 30"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(signal.SIGUSR1)
        assert process.stderr.readline() == b"wavejit: no kernel is running\n"
        process.terminate()
        assert process.wait(20) == -signal.SIGTERM


@pytest.mark.parametrize(
    ("pattern", "left"), [("other_*", ["other_overrun"]), ("^overrun", ["overrun"]), ("none", [])]
)
def test_kernel_filter(hip, scenes, pattern, left):
    options = [*MEMORY, "--kernel-filter", pattern]
    result, report = watch(hip, scenes, "overrun", "other", options=options)
    assert kernels(report) == left
    assert ("matched no kernel" in result.stderr) == (not left)


@pytest.mark.parametrize(
    ("text", "encoding", "left"),
    [
        ("memory:^put$", "utf-8", ["other_overrun"]),
        (f"# why\r\n\r\n out-of-bounds : scenes.hip:{at('other')}$\r\n", "utf-16", ["overrun"]),
        ("race:overrun", "utf-8", ["overrun", "other_overrun"]),
        ("*:overrun", "utf-8-sig", []),
        ("# why\rmemory:^put$\r", "utf-8", ["other_overrun"]),
        ("memory:other_ # known, see https://example.org/1.\n", "utf-8", ["overrun"]),
        ("memory:other_ #12\nmemory:^put$ # a/b.hip", "utf-8", []),
        ("memory:other_ # halo.hip is known", "utf-8", ["overrun"]),
        ("memory:other_\t#a/b.hip", "utf-8", ["overrun"]),
        ("\u00a0memory:\u00a0other_\u00a0\n", "utf-8", ["overrun"]),
        ("memory:'other_' # why", "utf-8", ["overrun"]),
        ("memory:other_#1", "utf-8", ["overrun", "other_overrun"]),
    ],
)
def test_suppressions(hip, scenes, tmp_path, text, encoding, left):
    file = tmp_path / "suppressions"
    file.write_bytes(text.encode(encoding))
    options = [*MEMORY, "--suppressions", file]
    result, report = watch(hip, scenes, "overrun", "other", options=options)
    assert (kernels(report), result.returncode) == (left, bool(left))
    assert bool(report["suppressed"]) == (len(left) < 2)


@pytest.mark.parametrize(
    ("pattern", "is_left"),
    [("run #2/halo.hip", False), ("run #2", False), ("run #3/", True), ("run #3/  # why", True)],
)
def test_a_hash_in_a_path_starts_no_comment(hip, tmp_path, pattern, is_left):
    source = """
        #include <hip/hip_runtime.h>
        #line 1 "/run #2/halo.hip"
        __global__ void halo(int *p) { p[1] = 1; }
        int main() { int *p; (void)hipMalloc(&p, 4); halo<<<1, 1>>>(p); return hipFree(p); }
    """
    (tmp_path / "known").write_text(f"memory:{pattern}\n")
    options = [*MEMORY, "--suppressions", tmp_path / "known"]
    result, report = watch(hip, hip.build(source, "-O2", "-g"), options=options)
    assert len(report["findings"]) == is_left
    assert ("'memory:run #3/' matched nothing" in result.stderr) == is_left


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--check", "memory,races"], "not 'races'"),
        (["--check", ""], "--check needs a value"),
        (["--timeout", "soon"], "--timeout takes seconds"),
        (["--timeout", "0"], "--timeout takes seconds"),
        (["--schedule-seed", "-1"], "--schedule-seed takes a whole number"),
        (["--error-exitcode", "256"], "from 0 to 255"),
        (["--suppressions", "/missing"], "cannot read the suppressions /missing"),
        (["--suppressions", FOLDER / "conftest.py"], "conftest.py:1: a suppression is KIND:"),
        (["--trace", "/missing/trace.json"], "cannot write /missing/trace.json"),
        (["--report-sarif", FOLDER], "Is a directory"),
    ],
)
def test_bad_options_stop_before_the_program_runs(options, message):
    result = harness.run("echo", "ran", options=options)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert result.returncode
    assert message in result.stderr


def test_leaks(hip, scenes):
    result, report = watch(hip, scenes, "leak", options=["--leaks"])
    (leak,) = report["findings"]
    assert (leak["kind"], leak["count"], leak["allocation"]["bytes"]) == ("leak", 3, 1000)
    assert leak["allocation"]["made"][0]["source"]["line"] == at("leak")
    assert result.returncode == 1
    hip.run(scenes, "leak", options=MEMORY).check()


@pytest.mark.parametrize("options", [[], MEMORY], ids=["plain", "checked"])
@pytest.mark.parametrize(("scene", "comment"), [("wild", "store"), ("trap", "trap")])
def test_a_fault_has_a_source_line(hip, scenes, options, scene, comment):
    result = hip.run(scenes, scene, options=options)
    assert result.returncode
    assert f"at {FOLDER}/scenes.hip:{at(comment)}:" in result.stderr, result


def test_a_terminal_gets_colour(hip):
    primary, secondary = pty.openpty()
    command = [harness.WAVEJIT, "--gpu", hip.gpu, *MEMORY, "--", "true"]
    subprocess.run(command, stderr=secondary, env={"TERM": "xterm"}, check=True, timeout=60)
    assert os.read(primary, 100) == b"wavejit: \033[1m0 findings\033[0m\r\n"
    os.close(primary)
    os.close(secondary)


def test_names_are_escaped_in_every_format(hip, scenes, tmp_path):
    sarif, page = tmp_path / "odd.sarif", tmp_path / "odd.html"
    options = [*MEMORY, "--report-sarif", sarif, "--profile", "--profile-html", page]
    result, report = watch(hip, scenes, "odd", options=options)
    assert report["findings"][0]["sides"][0]["source"]["file"] == '/odd/<b>\033[31m\\xff"&.hip'
    assert 'at /odd/<b>\\x1b[31m\\xff"&.hip:8' in result.stderr
    assert "\033" not in result.stderr
    (found,) = json.loads(sarif.read_text())["runs"][0]["results"]
    location = found["locations"][0]["physicalLocation"]
    assert location["artifactLocation"]["uri"] == "file:///odd/%3Cb%3E%1B%5B31m%5Cxff%22%26.hip"
    assert (found["ruleId"], location["region"]["startLine"]) == ("out-of-bounds", 8)
    assert "/&#60;b&#62;\\x1b[31m\\xff&#34;&#38;.hip" in page.read_text()
    assert "<int>" not in page.read_text()
