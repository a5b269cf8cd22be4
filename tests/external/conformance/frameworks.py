"""How each kind of test program lists its cases, is told which to run, and reports them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Framework:
    list_option: str
    parse_listing: Callable[[str], list[str]]
    options: Callable[[list[str], int], list[str]]  # For these cases and this seed.
    start: re.Pattern  # It gives the case's name.
    end: re.Pattern  # It gives a key of `verdicts`, and the name.
    verdicts: dict[str, str]


def parse_googletest_listing(text):
    names, group = [], None
    for line in text.splitlines():
        if found := re.match(r"(\S+\.)( +#.*)?$", line):
            group = found[1]
        elif group and (found := re.match(r"  (\S+)( +#.*)?$", line)):
            names.append(group + found[1])
    return names


def googletest_options(names, seed):
    """A file of flags could hold more names, but rocBLAS ignores its filter."""
    order = ["--gtest_shuffle", f"--gtest_random_seed={seed % 99999 or 99999}"]
    return [*order, "--gtest_color=no", f"--gtest_filter={':'.join(names)}"]


GOOGLETEST = Framework(
    "--gtest_list_tests",
    parse_googletest_listing,
    googletest_options,
    re.compile(r"\[ RUN +\] ([^\s,]+)"),
    re.compile(r"\[ +(OK|FAILED|SKIPPED) +\] ([^\s,]+)"),
    {"OK": "passed", "FAILED": "failed", "SKIPPED": "skipped"},
)
THRUST = Framework(
    "--list",
    str.split,
    lambda names, _seed: ["--verbose", *names],
    re.compile(r"^Running (\S+)\.\.\.$"),
    re.compile(r"^\[(PASS|FAILURE|KNOWN FAILURE|ERROR)\] .* (\S+)$"),
    {"PASS": "passed", "FAILURE": "failed", "KNOWN FAILURE": "skipped", "ERROR": "failed"},
)
# clients/torch_unittests.py reports as GoogleTest does.
TORCH_UNITTESTS = replace(
    GOOGLETEST, list_option="--list", parse_listing=str.split, options=lambda names, _seed: names
)


def of_program(name):
    if name.endswith(".py"):
        return TORCH_UNITTESTS
    return THRUST if name.startswith("test_thrust_") else GOOGLETEST
