"""clpeak's rates on wavejit and on PoCL, for scalars and for the best vector width"""

import re
from collections.abc import Iterator

import harness
from bench import Figure, native
from bench.platforms import PACKAGES, on_pocl, on_wavejit

TESTS = {
    "global-bandwidth": "GB/s",
    "compute-sp": "GFLOP/s",
    "compute-dp": "GFLOP/s",
    "compute-integer": "GIOP/s",
}
SECONDS_FOR_A_TEST = 300


def rates(result: harness.Result) -> tuple[float, float]:
    found = re.findall(r"^ +(?:float|double|int)\d* *: ([\d.]+)$", result.stdout, re.MULTILINE)
    if len(found) != 5:
        raise harness.CommandError(f"clpeak did not give a rate for each width: {result}")
    return float(found[0]), max(map(float, found))


def measure() -> Iterator[Figure]:
    harness.install(native.STACK, *PACKAGES, "clpeak")
    for test, unit in TESTS.items():
        command = ("clpeak", f"--{test}")
        # clpeak sizes its grids by the compute units, and one keeps every host thread busy.
        results = {
            "wavejit": on_wavejit(*command, options=["--cus", 1], timeout=SECONDS_FOR_A_TEST),
            "PoCL": on_pocl(*command, timeout=SECONDS_FOR_A_TEST),
        }
        for index, width in enumerate(("scalar", "best width")):
            for platform, result in results.items():
                yield Figure(f"{test}, {width}, {platform}", rates(result)[index], unit)
