"""rocBLAS, hipBLASLt and rocSPARSE read their cases from a table, once for each family, which takes
minutes. Their option --data takes another table, so a sample gives them a part of their own."""

import random
import re

import harness

# Where each program's table is, below a stack's root.
TABLES = {
    "rocblas-test": "usr/share/*rocblas*/**/rocblas_gtest.data",
    "hipblaslt-test": "usr/share/hipblaslt/**/hipblaslt_gtest.data",
    "rocsparse-test": "usr/share/*rocsparse*/**/rocsparse_test.data",
}
# A table begins with a name, a specimen record, and the name in the other letter case.
HEADER = re.compile(
    rb"(?:rocBLAS|hipBLASLt|rocSPARSE)\0(.*?)(?:ROCblas|HIPblaslT|ROCsparse)\0", re.DOTALL
)
# A record's words name its function, its tier and the authors' group of cases.
WORD = re.compile(rb"[a-z][a-z0-9_]{3,}")
RECORDS_OF_A_KIND = 20


def thinned(table, seed):
    header = HEADER.match(table)
    size = len(header[1])
    kinds = {}
    for start in range(header.end(), len(table), size):
        kinds.setdefault(tuple(WORD.findall(table, start, start + size)), []).append(start)
    chance = random.Random(seed)
    kept = [chance.sample(kind, min(len(kind), RECORDS_OF_A_KIND)) for kind in kinds.values()]
    starts = sorted(start for kind in kept for start in kind)
    return header[0] + b"".join(table[start : start + size] for start in starts)


def count_records(stack, program):
    if program not in TABLES:
        return 0
    [whole] = (harness.CACHE / "roots" / stack).glob(TABLES[program])
    table = whole.read_bytes()
    header = HEADER.match(table)
    return (len(table) - header.end()) // len(header[1])


def sample_options(stack, program, seed):
    if program not in TABLES:
        return []
    [whole] = (harness.CACHE / "roots" / stack).glob(TABLES[program])
    part = harness.CACHE / "cases" / f"{program}.{stack}.{int(whole.stat().st_mtime)}.{seed}.data"
    with harness.locked(part):
        if not part.exists():
            partial = part.with_suffix(".partial")
            partial.write_bytes(thinned(whole.read_bytes(), seed))
            partial.rename(part)
    return ["--data", part]
