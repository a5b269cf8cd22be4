"""each fuzzer for ten minutes, times --patience"""

import functools

import fuzz
from conformance import Case

STACKS = ("host",)


def cases(_stack, seed):
    for name in fuzz.FUZZERS:
        yield Case(name, functools.partial(fuzz.run_for, name, seed=seed), 600)
