import pytest

import harness

from .rig import Rig


@pytest.fixture
def rig(tmp_path):
    made = Rig(tmp_path)
    yield made
    made.close()


@pytest.fixture(params=["private", "daemon"])
def launcher(request):
    """The two ways to reach a compiler."""
    return [harness.WAVEJIT, "--"] if request.param == "daemon" else []
