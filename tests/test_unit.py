"""Runs each cmocka program in tests/unit, as it ships and under ASan and UBSan."""

import pytest

from harness import CHECKOUT, build_native, execute

TARGETS = sorted(
    f"{source.parent.name}_{source.stem}" for source in CHECKOUT.glob("tests/unit/*/*_test.c")
)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("variant", ["optimised", "sanitized"])
def test_unit(variant, target):
    folder = build_native(target, "address" if variant == "sanitized" else None)
    execute([folder / "tests" / "unit" / target], timeout=300).check()
