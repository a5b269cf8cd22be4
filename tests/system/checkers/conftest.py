import pytest

from checkers import FOLDER


@pytest.fixture(scope="session")
def scenes(hip):
    return hip.build(FOLDER / "scenes.hip", "-O2", "-g")
