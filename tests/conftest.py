"""The `hip` fixture, the options that choose what it runs on, and the closing count."""

from dataclasses import dataclass

import pytest

import harness


@dataclass(frozen=True)
class Hip:
    """Builds and runs programs for the stack and GPU that this test run is about."""

    stack: str
    gpu: str

    def build(self, source, *flags):
        """Returns the executable for a source file (a Path) or a program's text (a str)."""
        build = harness.build_hip_text if isinstance(source, str) else harness.build_hip
        return build(source, *flags, gpu=self.gpu, stack=self.stack)

    def run(self, program, *arguments, options=(), env=None, timeout=120):
        """Returns a harness.Result; its check() raises unless the status is 0."""
        options = ["--gpu", self.gpu, *options]
        return harness.run(
            program, *arguments, options=options, env=env, timeout=timeout, stack=self.stack
        )


def pytest_addoption(parser):
    parser.addoption("--stack", choices=harness.STACKS, default="host", help="the ROCm stack")
    parser.addoption("--gpu", default=harness.DEFAULT_GPU, help="the emulated target")
    parser.addoption(
        "--every-program", action="store_true", help="run all HIP programs on every engine"
    )
    parser.addoption("--check", help="run programs under these of wavejit's checks")
    parser.addoption("--seed", type=int, default=1, help="the first seed of the instruction tests")
    parser.addoption("--rounds", type=int, default=1, help="how many seeds they run")
    parser.addoption("--instructions", default=".*", help="a pattern for the mnemonics to check")


def pytest_configure(config):
    if config.getoption("check"):
        harness.COMMON_OPTIONS += ["--check", config.getoption("check")]


@pytest.fixture(scope="session")
def hip(request):
    return Hip(request.config.getoption("stack"), request.config.getoption("gpu"))


@pytest.fixture(params=harness.ENGINES)
def each_engine(request, monkeypatch):
    for name, value in harness.ENGINES[request.param].items():
        monkeypatch.setenv(name, value)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, ())) for outcome in outcomes)

    print(harness.summary(count("passed"), count("failed", "error"), count("skipped", "xfailed")))
