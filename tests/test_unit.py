"""Runs each cmocka program in tests/unit, as it ships and under ASan and UBSan."""

import pytest

from harness import BUILD, CHECKOUT, execute, locked

TARGETS = sorted(
    f"{source.parent.name}_{source.stem}" for source in CHECKOUT.glob("tests/unit/*/*_test.c")
)
VARIANTS = {
    "optimised": (BUILD, []),
    "sanitized": (BUILD / "sanitize", ["-DWAVEJIT_SANITIZE=ON"]),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("variant", VARIANTS)
def test_unit(variant, target):
    folder, options = VARIANTS[variant]
    with locked(folder / "ninja"):
        if not (folder / "build.ninja").exists():
            configure = ["cmake", "-S", CHECKOUT, "-B", folder, "-G", "Ninja", "-DWAVEJIT_TESTS=ON"]
            execute([*configure, *options]).check()
        execute(["ninja", "-C", folder, target], timeout=900).check()
    execute([folder / "tests" / "unit" / target], timeout=300).check()
