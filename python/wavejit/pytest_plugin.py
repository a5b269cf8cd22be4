"""`pytest --wavejit-gpu NAME` starts pytest again, under wavejit."""

import os
import shlex
import sys
from collections.abc import Generator

import pytest

from wavejit.__main__ import become_wavejit

RESTARTED = "WAVEJIT_PYTEST_RESTARTED"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("wavejit")
    group.addoption("--wavejit-gpu", metavar="NAME", help="run the tests on this emulated GPU")
    group.addoption("--wavejit-options", default="", metavar="TEXT", help="more for wavejit")


# Before output is captured, and before a conftest.py can load ROCm.
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    options = early_config.known_args_namespace
    if (options.wavejit_gpu or options.wavejit_options) and RESTARTED not in os.environ:
        os.environ[RESTARTED] = "1"
        gpu = ["--gpu", options.wavejit_gpu] if options.wavejit_gpu else []
        again = getattr(sys, "orig_argv", [sys.executable, "-m", "pytest", *sys.argv[1:]])
        become_wavejit(
            [*gpu, *shlex.split(options.wavejit_options), "--", sys.executable, *again[1:]]
        )
    return (yield)
