"""each place where wavejit asks for memory, a thread or a descriptor, failing in turn"""

import functools
import tempfile
from pathlib import Path

import harness
from conformance import Case

STACKS = ("host",)
SOURCE = harness.CHECKOUT / "tests" / "hardening" / "failing" / "calls.c"
DEMO = harness.CHECKOUT / "examples" / "matmul.hip"
OPTIONS = {
    "plain": ["--engine", "jit"],
    "checked": ["--engine", "interpreter", "--check", "all"],
}


def run(options, place=None, timeout=120):
    """Returns the result, and the places that were logged."""
    library = harness.build_host(SOURCE, "-D_GNU_SOURCE", "-O1", "-shared", "-fPIC")
    with tempfile.NamedTemporaryFile() as log, tempfile.TemporaryDirectory() as cache:
        env = {"LD_PRELOAD": str(library), "FAILING_LOG": log.name, "WAVEJIT_CACHE_DIR": cache}
        env |= {"FAILING_CALL": place} if place else {}
        result = harness.run(
            harness.build_hip(DEMO, "-O3"), options=options, env=env, timeout=timeout
        )
        return result, set(Path(log.name).read_text().split())


def fail_at(options, place, timeout):
    result, logged = run(options, place, timeout)
    assert logged, "the call was not made this time"
    if result.returncode == 0:
        assert "matches the host's" in result.stdout, result
    else:
        assert 0 < result.returncode < 128, result
        assert result.stderr, result


def cases(_stack, _seed):
    seen = set()
    for options in OPTIONS.values():
        result, places = run(options)
        result.check()
        for place in sorted(places - seen):
            yield Case(place, functools.partial(fail_at, options, place), seconds=60)
        seen |= places
