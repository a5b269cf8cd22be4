"""Time-outs, snapshots and seeded schedules."""

import signal
import subprocess
import time

import pytest

import harness
from checkers import line_of, watch

pytestmark = pytest.mark.usefixtures("each_engine")


def standings(finding):
    return {side["action"]: side["source"]["line"] for side in finding["sides"]}


def test_a_timeout_says_where_waves_stand(hip, scenes):
    result, report = watch(hip, scenes, "hang", options=["--timeout", "1.5"])
    (finding,) = report["findings"]
    assert (result.returncode, finding["kind"]) == (1, "timeout")
    others = 3 if hip.gpu.startswith("gfx9") else 9
    assert standings(finding) == {
        f"3 waves polling address {result.stdout.split()[0]}": line_of("scenes.hip", "poll"),
        f"{others} waves at a barrier": line_of("scenes.hip", "barrier"),
    }, result


def test_a_timeout_knows_a_poll_of_lds(hip, scenes):
    result, report = watch(hip, scenes, "hang-lds", options=["--timeout", "1"])
    expected = {"1 wave polling LDS address 0x4": line_of("scenes.hip", "lds poll")}
    assert standings(report["findings"][0]) == expected, result


def test_a_signal_shows_a_live_run_which_goes_on(hip, scenes):
    if hip.stack != "host":
        pytest.skip("the signal would go to the stack's launcher")
    command = [harness.WAVEJIT, "--gpu", hip.gpu, "--timeout", "60", "--", scenes, "pause"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        address = process.stdout.readline().strip()
        time.sleep(1)  # For the kernel to reach its loop.
        line = "no kernel"
        while "no kernel" in line:
            process.send_signal(signal.SIGUSR1)
            line = process.stderr.readline()
        assert line.startswith("wavejit: snapshot: the kernel has run for")
        process.stdin.close()
        rest = process.stderr.read()
        assert process.wait(60) == 0
    assert f"polling address {address}" in rest


def test_a_seed_varies_the_order_and_repeats_it(hip, scenes):
    def order(seed):
        return hip.run(scenes, "order", options=["--schedule-seed", seed]).check().stdout.split()

    first, again, other = order(1), order(1), order(2)
    assert first == again
    assert first != other
    assert sorted(first) == sorted(other)
    assert len(set(first)) == len(first) >= 64
    workgroups = [int(item) // 256 for item in first]
    assert workgroups != sorted(workgroups)


def test_seed_0_is_the_usual_order_and_others_part_the_waves(hip, scenes):
    def values(*options):
        return set(hip.run(scenes, "reverse", options=options).check().stdout.split())

    assert values() == values("--schedule-seed", 0) == {"1"}
    assert set().union(*(values("--schedule-seed", seed) for seed in (1, 2, 3))) == {"1", "2"}
