"""Runs each cmocka program in tests/unit, as it ships and under ASan and UBSan."""

import pytest

from harness import build_native, execute, unit_tests


@pytest.mark.parametrize("target", unit_tests())
@pytest.mark.parametrize("variant", ["optimised", "sanitized"])
def test_unit(variant, target):
    folder = build_native(target, "address" if variant == "sanitized" else None)
    execute([folder / "tests" / "unit" / target], timeout=300).check()
