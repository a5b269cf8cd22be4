"""Each faulty kernel is reported at its line, and its correct twin is not."""

import re
from collections import defaultdict
from dataclasses import replace

import pytest

import harness
from checkers import FOLDER, WAVE32_GPU, kernel_of, line_of, watch
from instructions.harness import dialect

CHECKS = ("memory", "race", "waitcnt", "init", "nan")


def expectations(check):
    """For each kernel, its finding's kind and the lines of the sides."""
    kinds, lines = {}, defaultdict(set)
    for number, text in enumerate((FOLDER / f"{check}.hip").read_text().splitlines(), 1):
        if start := re.match(r"(?:KERNEL|SCENE) (\w+)", text):
            kernel = start[1]
        elif (mark := re.search(r"\S +// ([a-z-]+)$", text)) and mark[1] != "freed":
            lines[kernel].add(number)
            if mark[1] != "with":
                kinds[kernel] = mark[1]
    return {kernel: {(kinds[kernel], frozenset(lines[kernel]))} for kernel in lines}


def found(report):
    by_kernel = defaultdict(set)
    for finding in report["findings"]:
        # The second side of this kind is only a hint.
        sides = finding["sides"][: 1 if finding["kind"] == "uninitialized" else 2]
        lines = frozenset(line_in_kernel(side) for side in sides)
        by_kernel[kernel_of(sides[0])].add((finding["kind"], lines))
    return by_kernel


def line_in_kernel(side):
    assert side["source"]["file"].startswith(str(FOLDER)), side
    return side["frames"][-1]["line"]


@pytest.fixture(params=["chosen", "wave32"])
def target(request, hip):
    return hip if request.param == "chosen" else replace(hip, gpu=WAVE32_GPU)


def build(hip, check):
    return hip.build(FOLDER / f"{check}.hip", "-O2", "-gline-tables-only")


def test_there_are_enough_kernels():
    assert sum(len(expectations(check)) for check in CHECKS) >= 60


def judge(target, name, check):
    program = build(target, name)
    result, report = watch(target, program, "faulty", options=["--check", check])
    assert (result.returncode, result.stdout) == (1, "finished\n"), result
    assert found(report) == expectations(name), result
    for checks in (check, "all"):
        result, report = watch(target, program, "correct", options=["--check", checks])
        assert (result.returncode, result.stdout) == (0, "finished\n"), result
        assert not report["findings"], result


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize("check", CHECKS)
def test_faulty_kernels_and_twins(target, check):
    judge(target, check, check)


@pytest.mark.usefixtures("each_engine")
def test_hazards(hip):
    judge(replace(hip, gpu="gfx90a"), "hazard", "hazard")


@pytest.mark.usefixtures("each_engine")
def test_global_accesses_in_flight_go_by_the_generation(hip):
    judge(replace(hip, gpu=WAVE32_GPU), "in_flight", "waitcnt")
    hip = replace(hip, gpu="gfx90a")
    result, report = watch(hip, build(hip, "in_flight"), "faulty", options=["--check", "waitcnt"])
    assert (result.stdout, report["findings"]) == ("finished\n", []), result


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_private_arrays(target, level):
    program = target.build(FOLDER / "private.hip", level, "-g")
    result, report = watch(target, program, "faulty", options=["--check", "memory"])
    called = {("scratch-overrun", frozenset([line_of("private.hip", "in a function")]))}
    assert found(report) == expectations("private") | {"calls": called}, result
    for offset in 1200, -4:
        assert f"offset {offset} of middle, which has 1200 bytes" in result.stderr, result
    result, report = watch(target, program, "correct", options=["--check", "all"])
    assert (result.returncode, result.stdout, report["findings"]) == (0, "finished\n", []), result


def line_of_call(side):
    frames = (frame for place in side["launch"] for frame in place.get("frames", ()))
    return next(frame["line"] for frame in frames if frame["function"].endswith("<true>"))


@pytest.mark.parametrize("sdma", ["0", "1"])
def test_streams_copies_pools_and_the_host(hip, monkeypatch, sdma):
    monkeypatch.setenv("HSA_ENABLE_SDMA", sdma)
    program = hip.build(FOLDER / "streams.hip", "-O1", "-g", "-fno-optimize-sibling-calls")
    result, report = watch(hip, program, "faulty", options=["--check", "memory,race"])
    assert (result.returncode, result.stdout) == (1, "finished\n"), result
    calls = {
        (finding["kind"], frozenset(map(line_of_call, finding["sides"])))
        for finding in report["findings"]
    }
    assert calls == set.union(*expectations("streams").values()), result
    result, report = watch(hip, program, "correct", options=["--check", "all"])
    assert (result.returncode, result.stdout, report["findings"]) == (0, "finished\n", []), result


def test_a_race_says_which_fence_it_lacks(hip):
    _, report = watch(hip, build(hip, "race"), "faulty", options=["--check", "race"])
    advice = {kernel_of(each["sides"][0]): each.get("advice", "") for each in report["findings"]}
    assert advice["acquire_forgotten"].startswith("only an acquire is missing")
    assert advice["flag_without_fences"].startswith("only a release is missing")
    assert advice["both_forgotten"].startswith("a release and an acquire are missing")
    assert not advice["plain_increment"]
    (finding,) = (each for each in report["findings"] if "acquire_forgotten" in str(each))
    lines = (FOLDER / "race.hip").read_text().splitlines()
    assert "atomic" in lines[line_in_kernel(finding["flag_read"]) - 1]


@pytest.mark.usefixtures("each_engine")
def test_images(target):
    if "image_load" not in dialect.names(target.gpu):
        pytest.skip(f"{target.gpu} has no images")
    program = build(target, "images")
    result, report = watch(target, program, "faulty", options=["--check", "all"])
    assert found(report) == expectations("images"), result
    assert "out-of-bounds: read of a texel reaches" in result.stderr
    result, report = watch(target, program, "correct", options=["--check", "all"])
    assert (result.returncode, result.stdout, report["findings"]) == (0, "finished\n", []), result


@pytest.mark.usefixtures("each_engine")
def test_races_that_the_schedule_hides_are_reported(target):
    name = "../hip/in_step"
    result, report = watch(target, build(target, name), options=["--check", "race"])
    assert len(expectations(name)) == 9
    assert found(report) == expectations(name), result
    assert (result.returncode, result.stdout.split(", ")[-1]) == (1, "0 failures\n"), result


def test_threads_that_meet_at_one_word_lose_and_invent_nothing(hip, scenes):
    options = ["--check", "race", "--threads", "2"]
    result, report = watch(hip, scenes, "agree", options=options)
    assert (result.returncode, report["findings"]) == (0, []), result
    result, report = watch(hip, scenes, "differ", options=options)
    lines = {line_of("scenes.hip", "one contender"), line_of("scenes.hip", "its rival")}
    assert found(report) == {"contend": {("global-race", frozenset(lines))}}, result
    assert sum(finding["count"] for finding in report["findings"]) == 1 << 15, result


def test_threads_may_allocate_and_free_at_once(hip, scenes):
    result, report = watch(hip, scenes, "churn", options=["--check", "all", "--gpus", "4"])
    assert (result.returncode, report["findings"]) == (0, []), result


def test_a_hook_is_not_taken_for_hip(hip):
    hip.run(harness.build_host(FOLDER / "probe.c", stack=hip.stack)).check()


def test_a_report_names_the_lane_and_the_allocation(hip):
    result, report = watch(hip, build(hip, "memory"), "faulty", options=["--check", "memory"])
    findings = {kernel_of(finding["sides"][0]): finding for finding in report["findings"]}
    overrun, stale = findings["one_byte_too_many"], findings["write_after_free"]
    (side,) = overrun["sides"]
    assert side["kernel"] == "void one_byte_too_many<true>(char*, unsigned int)"
    assert (side["workgroup"], side["wave"], side["lane"]) == ([0, 0, 0], 0, 13)
    assert re.match(r"global_store_b(yte|8) ", side["instruction"])
    assert overrun["allocation"]["bytes"] == 13
    assert int(overrun["address"], 16) == int(overrun["allocation"]["address"], 16) + 13
    assert overrun["allocation"]["made"][0]["source"]["line"] == line_of("cases.h", "made")
    assert stale["allocation"]["freed"][0]["source"]["line"] == line_of("memory.hip", "freed")
    assert "0 bytes after an allocation of 13 bytes" in result.stderr
    inlined = findings["atomic_past_the_end"]["sides"][0]["frames"]
    assert "atomicAdd" in [frame["function"] for frame in inlined[:-1]]
