"""Every instruction, alone, against its model."""

import random
import re
from pathlib import Path

import pytest

from harness import DEFAULT_GPU, ONE_OF_EACH_FAMILY

from .harness import checker, dialect
from .harness.targets import targets_of
from .models import families
from .models.wave import Case, Wave

OTHER_TARGETS = [
    target for gpu in ONE_OF_EACH_FAMILY if gpu != DEFAULT_GPU for target in targets_of(gpu)
]


def test_family(request, target, family, seed):
    pattern = request.config.getoption("instructions")
    mnemonics = tuple(
        name for name in families.members(target, family) if re.fullmatch(pattern, name)
    )
    if not mnemonics:
        pytest.skip("no instruction of this family was asked for")
    check(target, family, mnemonics, seed)


@pytest.mark.parametrize("other", OTHER_TARGETS, ids=str)
def test_sample_of_other_target(other, seed):
    """`./dev conformance instructions` checks them all."""
    rng = random.Random(f"{seed} {other}")
    rows = list(filter(families.family_of, families.table_rows(other)))
    newer = [name for name in rows if name not in dialect.names(DEFAULT_GPU)]
    for name in rng.sample(rows, 1) + rng.sample(newer, 1):
        check(other, families.family_of(name), (name,), seed)


def check(target, family, mnemonics, seed):
    cases = families.cases(target, family, mnemonics, lambda name: random.Random(f"{seed} {name}"))
    assert {name for name, case in cases if name in case.text} == set(mnemonics)

    failed = {}
    for (name, _), failure in zip(
        cases, checker.failures(target, [case for _, case in cases]), strict=True
    ):
        if failure:
            failed.setdefault(name, []).append(failure)
    if failed:
        reports = [
            f"{len(accounts)} like {min(accounts, key=lambda text: text.index(';'))}"
            for accounts in failed.values()
        ]
        pytest.fail("\n".join(reports), pytrace=False)


def test_every_row_is_checked_or_excused(target):
    rows = families.table_rows(target)
    assert len(rows) > 1000
    excused = set(filter(families.is_unsupported, rows))
    assert {
        name for name in rows if not families.family_of(name)
    } == excused | families.ELSEWHERE.keys() & set(rows)
    for name, file in families.ELSEWHERE.items():
        assert name in Path(__file__).with_name(file).read_text()


@pytest.mark.parametrize("part", ["s", "v", "a", "private", "lds", "memory"])
def test_one_wrong_bit_is_noticed(target, part):
    wave = Wave.random(
        random.Random(0), agprs=target.agprs, private=2, lds=512, memory=True, lanes=target.lanes
    )
    wrong = wave.copy()
    part = part if getattr(wave, part) else "v"
    getattr(wrong, part)[7] ^= 1
    right, spoilt = checker.failures(
        target, [Case("s_nop 0", wave, after) for after in (wave.copy(), wrong)]
    )
    assert right is None
    assert "1 wrong" in spoilt
