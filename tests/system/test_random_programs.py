"""A quick sample of `./dev conformance random`."""

import pytest

import random_programs


@pytest.mark.parametrize(("level", "numbers"), [("-O0", range(1)), ("-O3", range(1, 5))])
def test_kernels_agree_with_the_host(hip, level, numbers):
    random_programs.check(numbers, level, hip.gpu, hip.stack)
