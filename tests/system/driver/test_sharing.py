"""Memory that processes share."""

import sys
from pathlib import Path

import pytest

import harness

SCENARIOS = Path(__file__).with_name("sharing.py")


@pytest.mark.parametrize(
    "scenario",
    [
        "a_killed_owner_leaves_only_what_is_held",
        "a_descriptor_holds_memory",
        "random_use_leaves_nothing",
        "thousands_of_blocks_need_few_descriptors",
        "bad_input_is_refused",
    ],
)
def test_scenario(scenario):
    result = harness.run(sys.executable, SCENARIOS, scenario).check()
    assert (result.stdout, result.stderr) == ("ok\n", "")
