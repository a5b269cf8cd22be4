"""The quick acceptance suites, when their outside programs are beside the checkout."""

import pytest

import harness
from acceptance import suites
from outside import FOLDER

QUICK = {"malloc": "host", "daemon": "debian13"}


def quick_cases():
    for name, stack in QUICK.items():
        for case in harness.modules_of(suites)[name].cases(FOLDER, stack):
            yield pytest.param(case, id=f"{name}-{case.name}")


if FOLDER.is_dir():

    @pytest.mark.parametrize("case", quick_cases())
    def test_acceptance(case):
        case.run()
