import random

import pytest

from .targets import targets_of


def pytest_generate_tests(metafunc):
    if "target" in metafunc.fixturenames:
        metafunc.parametrize("target", targets_of(metafunc.config.getoption("gpu")), ids=str)
    if "seed" in metafunc.fixturenames:
        first = metafunc.config.getoption("seed")
        metafunc.parametrize("seed", range(first, first + metafunc.config.getoption("rounds")))


@pytest.fixture
def rng(seed):
    return random.Random(seed)
