"""Where a report says that a fault lies, and which faults it leaves out by default."""

import re

import pytest

import harness
from checkers import FOLDER, line_of, watch

SCRIPT = """import ctypes, sys
def train():
    ctypes.CDLL(sys.argv[1])[sys.argv[2]]()
def main():
    train()
main()
"""


@pytest.fixture
def call(hip):
    """Has Python call a function of the library."""
    harness.install(hip.stack, "python3", rocm=False)
    script = harness.cached_text("script.py", SCRIPT)

    def call(function, *options, debug="-g"):
        library = hip.build(FOLDER / "stacks.hip", "-O2", debug, "-shared", "-fPIC")
        options = ["--check", "memory", *options]
        return watch(hip, "/usr/bin/python3", script, library, function, options=options)

    return call


def at(comment):
    return line_of("stacks.hip", comment)


@pytest.mark.usefixtures("each_engine")
def test_a_report_has_the_calls_of_the_device_the_host_and_python(call):
    result, report = call("launch_deep")
    ((side,),) = (finding["sides"] for finding in report["findings"])
    lines = [place["source"]["line"] for place in (side, *side["callers"])]
    assert lines == [at("innermost"), at("middle"), at("outermost")], result
    sources = [place["source"] for place in side["launch"] if "source" in place]
    launch = [(source["function"], source["line"]) for source in sources]
    assert launch == [("launch_deep", at("launch")), ("train", 3), ("main", 5), ("<module>", 6)]
    assert re.search(r"script.py:3, in train\n", result.stderr), result


def test_long_names_are_shortened_in_text_alone(call, tmp_path):
    result, report = call("launch_deep")
    name = report["findings"][0]["sides"][0]["kernel"]
    assert len(name) > 500 and "std::allocator" not in result.stderr, result
    (tmp_path / "suppressions").write_text(f'memory:"^{name}$"\n')
    result, report = call("launch_deep", "--suppressions", tmp_path / "suppressions")
    assert (result.returncode, report["suppressed"]) == (0, 1), result


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_one_cause_is_one_report(call, debug):
    result, report = call("launch_unrolled", debug=debug)
    assert [finding["count"] for finding in report["findings"]] == [8], result


def test_default_suppressions_are_counted_and_can_be_turned_off(call):
    result, report = call("launch_Cijk_Ailk_Bljk")
    assert (result.returncode, report["findings"]) == (0, []), result
    assert [(each["owner"], each["count"]) for each in report["known"]] == [("Tensile", 1)]
    assert "--no-default-suppressions" in result.stderr
    unsuppressed = ["launch_Cijk_Ailk_Bljk", "--no-default-suppressions"]
    for arguments in unsuppressed, ["launch_own"], ["launch_fft_rtc_own"]:
        result, report = call(*arguments)
        kinds = [finding["kind"] for finding in report["findings"]]
        assert (result.returncode, kinds) == (1, ["lds-overrun"]), result
