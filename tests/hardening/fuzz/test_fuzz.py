import pytest

import fuzz
import harness


@pytest.mark.parametrize("name", fuzz.FUZZERS)
def test_a_short_run_finds_nothing(name):
    if name == "compiled-kernel" and "jit" not in harness.ENGINES:
        pytest.skip("compiling needs AVX2")
    fuzz.run_briefly(name, 50 if name == "compiled-kernel" else 2000)
