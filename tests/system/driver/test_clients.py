"""What HIP programs and rocminfo see of the driver."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import harness

CLIENT = Path(__file__).with_name("client.hip")


@pytest.mark.parametrize(
    "scenario",
    [
        "fork_before",
        "fork_after",
        "out_of_memory",
        "accounting",
        "many_blocks",
        "host_memory",
        "managed",
        "recycled_queues",
        "overwritten_mmap",
    ],
)
def test_scenario(hip, scenario):
    result = hip.run(hip.build(CLIENT), scenario, options=["--gpus", 2]).check()
    assert result.stdout.endswith("ok\n")
    assert "wavejit:" not in result.stderr


@pytest.mark.parametrize("scenario", ["use_freed_managed", "use_unmapped_peer"])
def test_memory_that_the_gpu_lacks_faults(hip, scenario):
    result = hip.run(hip.build(CLIENT), scenario, options=["--gpus", 2])
    assert result.returncode != 0
    assert "Memory access fault by GPU" in result.stderr


@pytest.mark.parametrize(("gpus", "units"), [(1, 104), (2, 7), (8, 1)])
def test_rocminfo_lists_the_gpus(hip, gpus, units):
    result = hip.run("rocminfo", options=["--gpus", gpus, "--cus", units]).check()
    agents = re.split(r"^Agent \d+", result.stdout, flags=re.MULTILINE)[2:]
    assert len(agents) == gpus
    for agent in agents:
        assert re.search(rf"Name: +{hip.gpu} ", agent)
        assert re.search(rf"Compute Unit: +{units} ", agent)
    assert len(set(re.findall(r"GPU-\w{16}", result.stdout))) == gpus
    assert result.stderr == ""


def test_a_host_limit_makes_arenas_smaller(hip):
    result = hip.run("sh", "-c", "ulimit -f 400000; exec rocminfo").check()
    assert hip.gpu in result.stdout


def test_a_host_limit_that_is_too_low_is_named(hip):
    for command in "rocminfo", "wavejit true":
        search = {"PATH": f"{harness.WAVEJIT.parent}:/usr/bin:/bin"}
        result = hip.run("sh", "-c", f"ulimit -f 100; exec {command}", env=search)
        assert result.returncode != 0
        assert re.search("^wavejit: .*ulimit -f", result.stderr)


def test_rocminfo_needs_no_lsmod(hip, tmp_path):
    (tmp_path / "grep").symlink_to(shutil.which("grep"))
    result = hip.run("env", f"PATH={tmp_path}", "/usr/bin/rocminfo").check()
    assert hip.gpu in result.stdout
    assert result.stderr == ""


def test_a_program_for_another_target_gets_a_hint(hip):
    other = "gfx90a" if hip.gpu == "gfx908" else "gfx908"
    result = hip.run(replace(hip, gpu=other).build(CLIENT), "compute")
    assert result.returncode != 0
    assert re.search(
        rf"^wavejit: .*built for {other}.*{hip.gpu}.*--gpu", result.stderr, re.MULTILINE
    )
