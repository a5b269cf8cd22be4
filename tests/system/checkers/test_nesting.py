"""A run inside another, as under `wavejit --check all -- ctest`, hides no bug from it."""

import json

import pytest

import harness

CHECK = ["--check", "race"]
IGNORING_STATUS = ("sh", "-c", '"$@"; true', "sh", harness.WAVEJIT)


@pytest.fixture
def racy(hip):
    return hip.build(harness.CHECKOUT / "examples" / "bugs" / "reverse.hip", "-O2", "-g")


@pytest.mark.parametrize("inner", [[], ["--require-kernels"]], ids=str)
def test_the_outer_run_has_the_findings_of_one_that_is_not_watched(hip, racy, tmp_path, inner):
    report = tmp_path / "report.json"
    result = hip.run(*IGNORING_STATUS, *inner, racy, options=[*CHECK, "--report-json", report])
    assert result.returncode == 1
    assert [each["kind"] for each in json.loads(report.read_text())["findings"]] == ["lds-race"]


@pytest.mark.parametrize(
    "inner",
    [["--check", "memory"], ["--profile"], ["--leaks", harness.WAVEJIT, "--timeout", "100"]],
    ids=["memory", "profile", "twice"],
)
def test_a_watched_run_makes_the_outer_ones_checks_and_fails_it(hip, racy, inner):
    result = hip.run(*IGNORING_STATUS, *inner, racy, options=CHECK)
    assert result.returncode == 1
    assert result.stderr.count("wavejit: lds-race: ") == 1
    assert "another wavejit, which reported its findings" in result.stderr


def test_an_outer_run_that_looks_for_no_bugs_keeps_the_programs_status(hip, racy):
    result = hip.run(*IGNORING_STATUS, *CHECK, racy, options=["--profile"]).check()
    assert "wavejit: lds-race: " in result.stderr


def test_a_clean_inner_run_passes():
    result = harness.run(harness.WAVEJIT, "--profile", "true", options=CHECK).check()
    assert "another wavejit, which reported on them" in result.stderr
