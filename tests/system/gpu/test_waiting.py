"""Whatever can wait for another on hardware can do so here, and waiting threads sleep."""

import re
from pathlib import Path

import pytest

import harness

SOURCE = Path(__file__).with_name("waiting.hip")
DLOPEN_MAIN = """
#include <dlfcn.h>
int main(int argc, char **argv) {
    void *library = dlopen(argv[argc - 1], RTLD_LAZY | RTLD_LOCAL);
    ((void (*)(void))dlsym(library, "wait_for_the_host"))();
}
"""
pytestmark = pytest.mark.usefixtures("each_engine")


def times_slept(result):
    return int(re.search(r"slept (\d+) times", result.check().stdout)[1])


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("case", ["sleeping", "polling", "across"])
def test_workgroups_meet(hip, case, threads):
    hip.run(hip.build(SOURCE, "-O2"), case, options=["--gpus", 2, "--threads", threads]).check()


def test_the_waiting_thread_sleeps(hip):
    assert times_slept(hip.run(hip.build(SOURCE, "-O2"), "host")) > 5


def test_the_waiting_thread_sleeps_when_hip_is_loaded_privately(hip, tmp_path):
    source, loader = tmp_path / "loader.c", tmp_path / "loader"
    source.write_text(DLOPEN_MAIN)
    harness.execute(["cc", source, "-o", loader]).check()
    assert times_slept(hip.run(loader, hip.build(SOURCE, "-O2", "-shared", "-fPIC"))) > 5


def test_a_constructor_may_wait_for_a_kernel(hip, tmp_path):
    """dlopen holds the loader's lock meanwhile."""
    source, loader = tmp_path / "loader.c", tmp_path / "loader"
    source.write_text(DLOPEN_MAIN)
    harness.execute(["cc", source, "-o", loader]).check()
    library = hip.build(SOURCE, "-O2", "-shared", "-fPIC", "-DFILL_WHEN_LOADED")
    assert "filled" in hip.run(loader, library, options=["--cache", "off"]).check().stdout
