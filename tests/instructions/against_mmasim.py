"""--numerics silicon against MMA-Sim's models of MFMA, for `./dev conformance instructions`."""

import json
import math
import random
import re
import tempfile
from pathlib import Path

import clients
import harness

from .harness import checker
from .models import families, silicon
from .models.floats import F32
from .models.summations import INVALID

STACK = "debian13"
MMASIM = "--no-deps", "mmasim==2.1.1"
ROUNDS = 2
LEAST_SUMS = 100_000


def make_cases(target, mnemonic, seed, add_products):
    rng = random.Random(f"{seed} {mnemonic}")
    return [
        silicon.make_case(target, mnemonic, rng, spread, add_products)
        for spread in silicon.SPREADS * ROUNDS
    ]


def ask_mmasim(target, mnemonic, sums):
    """It does not model the bits of a NaN."""
    env = {"PYTHONPATH": str(clients.wheels_for(STACK, MMASIM))}
    with tempfile.TemporaryDirectory(dir=clients.HOME) as folder:
        file = Path(folder) / "sums.json"
        file.write_text(json.dumps(sums))
        command = ["python3", clients.SCRIPTS / "with_mmasim.py", target.family, mnemonic, file]
        result = harness.execute(command, stack=STACK, env=env, timeout=600).check()
    answers = (bits % (1 << 32) for bits in json.loads(result.stdout))
    return (INVALID if math.isnan(F32.decode(bits)) else bits for bits in answers)


def compare(target, mnemonic, seed):
    """The cases are made twice: to gather their sums, and then with the answers."""
    sums = []

    def gather(_family, pairs, addend, *_):
        sums.append((pairs, addend))
        return 0

    make_cases(target, mnemonic, seed, gather)
    answers = ask_mmasim(target, mnemonic, sums)
    made = make_cases(target, mnemonic, seed, lambda *_: next(answers))
    failures = [failure for failure in checker.failures(target, made) if failure]
    assert not failures, "\n".join(failures)
    return len(sums)


def test_every_sum_agrees(target, seed, monkeypatch):
    monkeypatch.setenv("WAVEJIT_NUMERICS", "silicon")
    harness.install(STACK, "python3-torch")
    pattern = silicon.MODELLED[target.family]
    names = [name for name in families.table_rows(target) if re.fullmatch(pattern, name)]
    count = sum(compare(target, name, seed) for name in names)
    print(f"{count} sums of {len(names)} instructions agree")
    assert count >= LEAST_SUMS
