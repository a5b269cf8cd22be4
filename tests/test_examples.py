import pytest

from harness import CHECKOUT


@pytest.mark.parametrize("source", sorted(CHECKOUT.glob("examples/*.hip")), ids=lambda p: p.stem)
def test_example_checks_itself(hip, source):
    assert "matches the host's" in hip.run(hip.build(source, "-O3")).check().stdout
