"""What can be known of `./dev` without a fresh machine, which `./dev conformance setup` makes."""

import os
import shutil
import subprocess

import harness
from conformance.suites import setup

# Stands in for CMake and ninja. It fails if another is running.
TOOL = """#!/bin/sh
mkdir "$HERE/busy" && sleep 0.2 && echo "$0" >>"$HERE/runs" && rmdir "$HERE/busy"
"""


def test_each_command_is_tried_on_a_fresh_machine():
    commands = harness.CHECKOUT.glob("scripts/commands/*.sh")
    assert {path.stem for path in commands} == set(setup.COMMANDS)


def test_builds_take_turns(tmp_path):
    shutil.copy(harness.CHECKOUT / "dev", tmp_path)
    shutil.copytree(harness.CHECKOUT / "scripts", tmp_path / "scripts")
    for name in "cmake", "ninja":
        (tmp_path / name).write_text(TOOL)
        (tmp_path / name).chmod(0o755)
    env = {**os.environ, "HERE": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    builds = [subprocess.Popen([tmp_path / "dev", "build"], env=env) for _ in range(3)]
    assert [build.wait(120) for build in builds] == [0, 0, 0]
    runs = (tmp_path / "runs").read_text().split()
    assert runs == [str(tmp_path / "cmake"), str(tmp_path / "ninja")] * 3
