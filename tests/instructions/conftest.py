import random

import pytest

from .targets import TARGETS


@pytest.fixture(scope="session")
def target(request):
    return TARGETS[request.config.getoption("gpu")]


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        first = metafunc.config.getoption("seed")
        metafunc.parametrize("seed", range(first, first + metafunc.config.getoption("rounds")))


@pytest.fixture
def rng(seed):
    return random.Random(seed)
