"""With --numerics silicon, sums of narrow products have the hardware's own bits."""

import re

import pytest

from .harness import checker
from .harness.targets import Target
from .models import families, silicon

# One of each summation, but the default GPU's.
OTHERS = [Target("gfx908"), Target("gfx942"), Target("gfx1100", 32), Target("gfx1201", 32)]


@pytest.fixture(autouse=True)
def silicon_numerics(monkeypatch):
    monkeypatch.setenv("WAVEJIT_NUMERICS", "silicon")


def modelled(target):
    pattern = silicon.MODELLED.get(silicon.family_of(target), "")
    return [name for name in families.table_rows(target) if re.fullmatch(pattern, name)]


def cases_of(target, names, rng):
    def spreads(name):
        overflowing = [silicon.Spread(4, 7)] * 3 * ("_f16_16x" in name)
        return silicon.SPREADS if "dot" in name else rng.sample(silicon.SPREADS, 1) + overflowing

    return [silicon.make_case(target, name, rng, each) for name in names for each in spreads(name)]


def check(target, cases):
    failures = [failure for failure in checker.failures(target, cases) if failure]
    assert not failures, "\n".join(failures)


def test_products_follow_their_models(target, rng):
    """Those with no model must be as they are without the option."""
    cases = cases_of(target, modelled(target), rng)
    for name in families.table_rows(target):
        if re.search("v_dot|smfmac_f32_16x16x32", name) and name not in modelled(target):
            _, case = families.cases(target, families.family_of(name), (name,), lambda _: rng)[0]
            cases.append(case)
    check(target, cases)


@pytest.mark.parametrize("other", OTHERS, ids=str)
def test_sample_of_other_target(other, rng):
    check(other, cases_of(other, rng.sample(modelled(other), 4), rng))
