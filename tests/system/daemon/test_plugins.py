"""Plugins, and where their output goes."""

import os
import re
import signal

import pytest

import harness
from daemon.rig import eventually, finish

KERNEL = re.escape("reverse_and_add(unsigned int*, unsigned int)")


def test_events_are_in_the_files_before_the_client_exits(rig):
    logs = rig.home / "new" / "logs"
    sinks = {"types": ["file"], "dir": str(logs)}
    config = rig.config({"plugins": {"logging": {}, "throughput": {}}, "sinks": sinks})
    daemon = rig.daemon("--config", config)
    client = rig.client("exit_at_once", wait=False)
    assert client.wait() == 0
    daemon.send_signal(signal.SIGSTOP)
    dispatch = re.search(
        rf"^dispatch pid={client.pid} gpu=0 grid=480x1x1 workgroup=96x1x1 vgprs=(\d+) sgprs=(\d+) "
        rf"lds=384 scratch=0 name={KERNEL}$",
        (logs / "logging.log").read_text(),
        re.MULTILINE,
    )
    assert 0 < int(dispatch[1]) <= 16 and 0 < int(dispatch[2]) <= 32
    rates = r"work_items=480 seconds=([\d.]+) work_items_per_second=(\d+)"
    kernel = re.search(
        rf"^kernel .* {rates} name={KERNEL}$", (logs / "throughput.log").read_text(), re.M
    )
    assert float(kernel[1]) * int(kernel[2]) == pytest.approx(480, rel=0.01)
    daemon.send_signal(signal.SIGCONT)
    daemon.terminate()
    assert finish(daemon) == (0, "", "")
    summaries = rf"\nclient pid={client.pid} kernels=(\d+) .* name=worker\ntotal kernels=\1 "
    assert re.search(summaries, (logs / "throughput.log").read_text())


@pytest.mark.parametrize("types", [["stdout"], ["stderr"], ["stdout", "stderr"], []])
def test_a_private_daemon_writes_to_the_launchers_streams(rig, types):
    config = rig.config({"plugins": {"throughput": {}}, "sinks": {"types": types}})
    status, output, errors = finish(
        rig.spawn(harness.WAVEJIT, "--config", config, rig.worker, "once")
    )
    assert status == 0
    for name, text in [("stdout", output), ("stderr", errors)]:
        assert ("throughput: total kernels=" in text) == (name in types)


def test_a_kernel_that_faults_is_the_last_one_logged(rig):
    result = rig.wavejit("--plugin", "logging", rig.worker, "fault")
    assert result.returncode != 0
    assert re.search(KERNEL, re.findall("^logging: dispatch .*", result.stderr, re.MULTILINE)[-1])


def build(rig, text):
    source, library = rig.home / "mine.c", rig.home / "mine.so"
    source.write_text(text)
    include = harness.CHECKOUT / "include"
    harness.execute(["gcc", "-shared", "-fPIC", "-I", include, source, "-o", library]).check()
    return library


def test_the_example_builds_on_its_own_and_takes_options(rig):
    library = build(rig, (harness.CHECKOUT / "examples" / "plugin.c").read_text())
    result = rig.wavejit("--plugin", library, rig.worker, "once").check()
    assert re.search(f"^mine: worker leaves 32 lanes .* {KERNEL}$", result.stderr, re.MULTILINE)
    config = rig.config({"plugins": {"example": {"wave_size": 32}}})
    assert rig.wavejit("--config", config, rig.worker, "exit_at_once").check().stderr == ""


@pytest.mark.parametrize("program", [[], ["echo", "ran"]])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"plugins": {"absent": {}}}, "plugin absent: cannot load it: .*absent.so"),
        ({"plugins": {"example": {"wave_size": 3}}}, "wave_size must be 32 or 64, not 3"),
        (
            {"plugins": {"logging": {}}, "sinks": {"types": ["file"], "dir": "config.json"}},
            "cannot write config.json/logging.log: Not a directory",
        ),
        ("int nothing;", "undefined symbol: wavejit_plugin_definition"),
        ("int wavejit_plugin_definition = 99;", "needs version 99"),
    ],
)
def test_a_plugin_that_cannot_start_stops_the_launch(rig, content, cause, program):
    if isinstance(content, str):
        content = {"plugins": {str(build(rig, content)): {}}}
    command = [harness.WAVEJIT, "--daemon", "--config", rig.config(content), *program]
    result = rig.run("env", "-C", rig.home, *command)
    assert (result.returncode, result.stdout) == (1, "")
    assert re.search(cause, result.stderr)
    assert eventually(lambda: not os.listdir(rig.folder))
