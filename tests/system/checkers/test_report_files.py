"""Runs that share a report's name lose nothing, and a report destroys nothing that a run needs."""

import json
import os
import shutil
import subprocess

import pytest

import harness

MEMORY = ["--check", "memory"]
OUTPUTS = ("--report-json", "--report-sarif", "--trace", "--profile-html")


def files_with(folder, word):
    return sorted(path.name for path in folder.iterdir() if word in path.read_text())


@pytest.mark.parametrize("option", OUTPUTS[:2])
def test_a_later_run_keeps_the_findings_that_it_lacks(hip, scenes, tmp_path, option):
    options = [*MEMORY, option, tmp_path / "gpu.json"]
    for _ in range(2):
        assert "another run" not in hip.run(scenes, "other", options=options).stderr
    assert os.listdir(tmp_path) == ["gpu.json"]
    clean = hip.run("true", options=options).check()
    assert f"held 1 finding of another run, now in {tmp_path}/gpu.1.json" in clean.stderr
    assert hip.run("true", options=options).check().stderr == "wavejit: 0 findings\n"
    assert files_with(tmp_path, "other_overrun") == ["gpu.1.json"]
    assert len(os.listdir(tmp_path)) == 2


@pytest.mark.parametrize("option", OUTPUTS)
def test_a_run_keeps_what_another_wrote_meanwhile(hip, scenes, tmp_path, option):
    options = [*MEMORY, option, tmp_path / "out"]
    result = hip.run(harness.WAVEJIT, *options, "--", scenes, "other", options=options)
    assert f"of another run, now in {tmp_path}/out.1" in result.stderr
    assert files_with(tmp_path, "other_overrun") == ["out.1"]


def test_a_file_that_is_no_report_is_kept(tmp_path):
    (tmp_path / "m.py").write_text("print(1)\n")
    result = harness.run("true", options=["--report-json", tmp_path / "m.py"]).check()
    assert "held something other than a report" in result.stderr
    assert (tmp_path / "m.1.py").read_text() == "print(1)\n"


def test_runs_that_end_together_each_leave_a_whole_file(tmp_path):
    command = [harness.WAVEJIT, "--trace", tmp_path / "t.json", "--", "sh", "-c", "echo; cat"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    runs = [subprocess.Popen(command, **pipes) for _ in range(8)]
    for run in runs:
        run.stdout.readline()
    for run in runs:
        run.stdin.close()
    for run in runs:
        assert run.wait(60) == 0
        run.stdout.close()
    assert ["traceEvents" in json.loads(path.read_text()) for path in tmp_path.iterdir()] == [1] * 8


def test_replacing_an_earlier_trace_is_said(tmp_path):
    options = ["--trace", tmp_path / "t.json"]
    assert not harness.run("true", options=options).check().stderr
    assert "replacing the counts" in harness.run("true", options=options).check().stderr


@pytest.mark.parametrize("way", ["itself", "symlink", "link"])
@pytest.mark.parametrize(
    ("victim", "role"),
    [
        ("program", "the program"),
        ("helper", "a program"),
        ("script.py", "one of the program's arguments"),
        ("known", "the suppressions"),
        ("config", "the configuration"),
    ],
)
def test_no_input_is_overwritten(tmp_path, monkeypatch, victim, role, way):
    monkeypatch.chdir(tmp_path)
    for name in ("program", "helper"):
        shutil.copy("/bin/echo", name)
    for name, text in {"script.py": "print()", "known": "", "config": "{}"}.items():
        (tmp_path / name).write_text(text)
    before = (tmp_path / victim).read_bytes()
    if way != "itself":
        getattr(os, way)(victim, "alias")
    name = victim if way == "itself" else "alias"
    env = {"PATH": f"{tmp_path}:/usr/bin", "WAVEJIT_CONFIG": "config"}
    options = ["--suppressions", "known", "--report-json", name]
    result = harness.run("program", "script.py", options=options, env=env)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == f"wavejit: --report-json {name} would overwrite {role}\n"
    assert (tmp_path / victim).read_bytes() == before


def test_two_outputs_cannot_share_a_file_that_is_yet_to_be_made(tmp_path):
    (tmp_path / "alias").symlink_to("./out")
    options = ["--report-json", tmp_path / "out", "--trace", tmp_path / "alias"]
    result = harness.run("true", options=options)
    assert result.returncode == 1 and "another output of this run" in result.stderr
    assert os.listdir(tmp_path) == ["alias"]


def test_a_program_that_the_run_builds_is_not_overwritten(tmp_path):
    built = tmp_path / "built"
    result = harness.run("cp", "/bin/true", built, options=["--report-json", built])
    assert result.returncode == 1 and built.read_bytes().startswith(b"\x7fELF")


def test_a_report_follows_the_programs_output_on_a_stream():
    options = [
        "--report-json",
        "/dev/stdout",
        "--trace",
        "/dev/null",
        "--report-sarif",
        "/dev/null",
    ]
    first, rest = harness.run("echo", "ran", options=options).check().stdout.split("\n", 1)
    assert (first, json.loads(rest)["findings"]) == ("ran", [])
