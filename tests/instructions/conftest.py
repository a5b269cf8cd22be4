import random

import pytest

from .harness.targets import targets_of
from .models.families import FAMILIES, members


def pytest_generate_tests(metafunc):
    targets = targets_of(metafunc.config.getoption("gpu"))
    if "family" in metafunc.fixturenames:
        pairs = [(target, name) for target in targets for name in FAMILIES if members(target, name)]
        metafunc.parametrize(("target", "family"), pairs, ids=str)
    elif "target" in metafunc.fixturenames:
        metafunc.parametrize("target", targets, ids=str)
    if "seed" in metafunc.fixturenames:
        first = metafunc.config.getoption("seed")
        metafunc.parametrize("seed", range(first, first + metafunc.config.getoption("rounds")))


@pytest.fixture
def rng(seed):
    return random.Random(seed)
