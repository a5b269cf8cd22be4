import pytest

from daemon.rig import open_rig


@pytest.fixture
def rig():
    with open_rig() as opened:
        yield opened
