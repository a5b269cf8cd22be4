"""Makes docs/coverage.md, for `./dev coverage`."""

import re
import subprocess
import sys

from harness import CHECKOUT, ONE_OF_EACH_FAMILY, TARGETS
from isa import formats, llvm_mc

from .harness import dialect
from .harness.machine import RUNNER
from .harness.targets import targets_of
from .models import dual, families, scalar_alu, scalar_floats, vector_alu

PAGE = CHECKOUT / "docs" / "coverage.md"
SUFFIX = re.compile(r"(_e32|_e64)?(_sdwa|_dpp)?$")
BY_PSEUDOCODE = (scalar_alu.cases, scalar_floats.cases, vector_alu.cases, dual.cases)
INTRODUCTION = """# Coverage

`./dev coverage` writes this page. It counts mnemonics, whatever encodings each has.

- **LLVM knows**: `llvm-mc` 22 names it in a sweep over every opcode of every format.
- **Compute**: it is not for graphics or ray tracing. Those stop with their name.
- **Implemented**: the lifter has a meaning for it, which every engine runs.
- **Checked**: the [instruction tests](instruction-tests.md) have an independent answer for it.
- **By pseudocode**: that answer is AMD's pseudocode, not a model written for the tests.

| Target | LLVM knows | Compute | Implemented | Checked | By pseudocode |
|---|--:|--:|--:|--:|--:|
"""
LIMITS = """
Waits, hints and the like have no effect here, and are checked to leave the wave as it was. So \
are a lone `v_mfma_ld_scale_b32`, and `s_barrier_init`, `s_barrier_join` and `s_barrier_leave`, \
which have only the null barrier to work on.

Some operands stop with the instruction's name: a named barrier, a barrier's number that is not a \
constant, a question to the null barrier, the global data share, a message for graphics or for a \
trap handler, and an unknown hardware register.
"""


def known_to_llvm(gpu):
    encodings = list(dict.fromkeys(formats.every_opcode(gpu)))
    texts = llvm_mc.disassemble((gpu, targets_of(gpu)[0].lanes), encodings).values()
    return {SUFFIX.sub("", part.split()[0]) for text in texts if text for part in text.split("::")}


def reason(mnemonic):
    return next(
        (why for pattern, why in families.UNSUPPORTED.items() if re.fullmatch(pattern, mnemonic)),
        "not written",
    )


def row_of(gpu, meanings, missing):
    """Adds the compute instructions that are not implemented to `missing`."""
    rows = {row.name: row for row in dialect.table().rows_of(gpu)}
    known = known_to_llvm(gpu)
    oldest = {name: dialect.identity(rows[name]) if name in rows else name for name in known}
    compute = {
        name for name in known if not re.search("graphics|ray tracing", reason(oldest[name]))
    }
    implemented = {name for name in compute if name in rows and rows[name].mnemonic in meanings}
    family = {name: families.family_of(oldest[name]) for name in implemented}
    checked = {name for name in implemented if family[name] or oldest[name] in families.ELSEWHERE}
    by_pseudocode = sum(
        families.FAMILIES[its][1] in BY_PSEUDOCODE for its in family.values() if its
    )
    missing |= compute - implemented
    shares = (f"{len(part)} ({len(part) / len(compute):.1%})" for part in (implemented, checked))
    kin = ", ".join(name for name, first in TARGETS.first_in_family.items() if first == gpu)
    return f"| {kin} | {len(known)} | {len(compute)} | {' | '.join(shares)} | {by_pseudocode} |\n"


def page():
    listed = subprocess.run([RUNNER, "--meanings"], capture_output=True, text=True, check=True)
    missing = set()
    ordered = sorted(ONE_OF_EACH_FAMILY, key=lambda gpu: (len(gpu), gpu))
    text = INTRODUCTION + "".join(
        row_of(gpu, set(listed.stdout.split()), missing) for gpu in ordered
    )
    assert not missing, f"compute instructions with no meaning: {sorted(missing)}"
    return text + LIMITS


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(page())
    elif PAGE.read_text() != page():
        sys.exit(f"{PAGE} is out of date; run ./dev coverage")
