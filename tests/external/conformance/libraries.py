"""Debian's packages of AMD's library tests, run unmodified."""

import contextlib
import hashlib
import itertools
import math
import os
import random
import re
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import clients
import harness
from conformance import Outcome, batches, case_tables, frameworks
from conformance.sampling import family, rank, sample_order

PACKAGES = {
    # suite: (in debian13, in rocm7)
    "rocrand": ("librocrand1-tests", "librocrand1-tests"),
    "hiprand": ("libhiprand1-tests", "libhiprand1-tests"),
    "rocprim": ("librocprim-tests", "librocprim-tests"),
    "hipcub": ("libhipcub-tests", "libhipcub-tests"),
    "rocthrust": ("librocthrust-tests", "librocthrust-tests"),
    "rocblas": ("librocblas0-tests", "librocblas5-tests"),
    "hipblas": ("libhipblas0-tests", "libhipblas3-tests"),
    "rocsparse": ("librocsparse0-tests", "librocsparse1-tests"),
    "hipsparse": ("libhipsparse0-tests", "libhipsparse4-tests"),
    "rocfft": ("librocfft0-tests", "librocfft0-tests"),
    "hipfft": ("libhipfft0-tests", "libhipfft0-tests"),
    "rocsolver": ("librocsolver0-tests", "librocsolver0-tests"),
    "hipsolver": ("libhipsolver0-tests", "libhipsolver1-tests"),
    "rocalution": ("librocalution0-tests", "librocalution1-tests"),
    "rocwmma": (None, "librocwmma-tests-validate"),
    "hipblaslt": (None, "libhipblaslt1-tests"),
    "miopen": (None, "libmiopen1-tests"),
}
STACKS = ("debian13", "rocm7")
# Without a seed, these name other cases in each run.
OPTIONS = {"rocfft-test": ["--seed", "1"]}
SETTINGS = (
    "GTEST_LISTENER=PASS_LINE_IN_LOG",  # Else rocBLAS names only the cases that fail.
    "OMP_WAIT_POLICY=passive",  # The references' idle threads would spin on the kernels' cores.
    "OPENBLAS_NUM_THREADS=1",
    *(f"{name}={value}" for name, value in clients.MIOPEN_ENV.items()),
)
# Examples and benchmarks, which have no cases.
NO_TEST = re.compile(r"sample_hipblaslt_|MIOpenDriver")
# Cases that their authors have turned off, and those of MIOpen's host code.
DISABLED = re.compile(r"(^|[./])DISABLED_|known_bug|(^|/)CPU_")
# The tests' references spend most of a sample in Debian's plain BLAS, and little in this one.
FAST_BLAS = "libopenblas0-pthread"
CASE_SECONDS = 120
FIRST_BATCH = 64


@dataclass
class Program:
    path: Path  # In the stack.
    command: list
    waiting: dict = field(default_factory=dict)  # An ordered set.
    batch: int = FIRST_BATCH
    ran: int = 0
    spent: float = 0  # In cases, without starting.
    starting: float = 0  # How long the last start took.

    def run(self, seed, limit, seconds):
        """Runs the next batch, and starts no case after that many seconds."""
        start = time.monotonic()
        end = start + seconds
        # GoogleTest runs a batch a group at a time, so one that is cut short misses families, while
        # small ones spend their time on starting.
        fitting = (seconds - self.starting) * self.ran / self.spent / 2 if self.spent else 0
        size = len(self.waiting) if math.isinf(seconds) else max(self.batch, int(fitting))
        _, first_rank = next(itertools.groupby(self.waiting, rank))
        names = list(itertools.islice(first_rank, size))
        framework = frameworks.of_program(self.path.name)
        outcomes = batches.run_cases(framework, self.command, names, seed, limit)
        with contextlib.closing(outcomes):
            for index, outcome in enumerate(outcomes):
                if not index:
                    self.starting = time.monotonic() - start - outcome.seconds
                self.waiting.pop(outcome.name, None)
                self.ran += 1
                self.spent += outcome.seconds
                yield replace(outcome, name=f"{self.path.name}:{outcome.name}")
                if time.monotonic() > end:
                    return


class Library:
    def __init__(self, packages):
        self.packages = {s: package for s, package in zip(STACKS, packages, strict=True) if package}
        self.STACKS = tuple(self.packages)

    def paths(self, stack):
        harness.install(stack, self.packages[stack])
        harness.install(stack, FAST_BLAS, rocm=False)
        files = harness.execute(["dpkg", "-L", self.packages[stack]], stack=stack).check().stdout
        for path in map(Path, sorted(files.splitlines())):
            file = outside(stack, path)
            is_program = file.is_file() and os.access(file, os.X_OK) and path.suffix != ".so"
            if path.is_relative_to("/usr/libexec") and is_program and not NO_TEST.match(path.name):
                with file.open("rb") as contents:
                    if contents.read(4) == b"\x7fELF":
                        yield path

    def programs(self, stack, arguments, wanted):
        """Each program with the cases for which wanted(name) holds, in the sample's order."""
        for path in self.paths(stack):
            if not re.search(arguments.program, path.name):
                continue
            gpu = arguments.gpu or harness.DEFAULT_GPU
            invoked = invocation(stack, path, arguments)
            names = listing(stack, gpu, path, invoked)
            names = [n for n in names if not DISABLED.search(n) and wanted(f"{path.name}:{n}")]
            command = [harness.CHECKOUT / "dev", "in", stack, harness.WAVEJIT, "--gpu", gpu]
            command += [*harness.COMMON_OPTIONS, "--plugin", "logging", "--", *invoked]
            batch = max(FIRST_BATCH, len({family(name) for name in names if not rank(name)}))
            yield Program(path, command, dict.fromkeys(sample_order(names, arguments.seed)), batch)


def invocation(stack, path, arguments):
    libraries_beside_it = f"LD_LIBRARY_PATH={path.parent}"
    command = ["env", libraries_beside_it, *SETTINGS, path, *OPTIONS.get(path.name, ())]
    if math.isfinite(arguments.minutes):
        command += case_tables.sample_options(stack, path.name, arguments.seed)
    return command


def outside(stack, path):
    return harness.CACHE / "roots" / stack / path.relative_to("/")


def listing(stack, gpu, path, invoked):
    """The largest programs take minutes to list their cases, so the cache keeps the answer."""
    status = outside(stack, path).stat()
    version = hashlib.sha256(f"{invoked} {status.st_size} {status.st_mtime}".encode()).hexdigest()
    key = f"{path.name}.{stack}.{gpu}.{version[:16]}"
    kept = harness.CACHE / "cases" / key
    with harness.locked(kept):
        if not kept.exists():
            framework = frameworks.of_program(path.name)
            command = [*invoked, framework.list_option]
            result = harness.run(*command, options=["--gpu", gpu], stack=stack, timeout=1800)
            partial = kept.with_name(f"{key}.partial")
            partial.write_text("\n".join(framework.parse_listing(result.check().stdout)))
            partial.rename(kept)
    return kept.read_text().split()


def due(programs):
    """Those whose next case has the lowest rank."""
    ranks = [(rank(next(iter(each.waiting))), each) for each in programs if each.waiting]
    lowest = min((its for its, _ in ranks), default=None)
    return [each for its, each in ranks if its == lowest]


def run_programs(programs, arguments):
    """Takes the programs in rounds, with equal shares of the time that is left."""
    end = time.monotonic() + 60 * arguments.minutes
    limit = CASE_SECONDS * arguments.patience
    random.Random(arguments.seed).shuffle(programs)
    while busy := due(programs):
        for done, program in enumerate(busy):
            left = end - time.monotonic()
            if left <= 0:
                return
            try:
                yield from program.run(arguments.seed, limit, left / (len(busy) - done))
            except harness.CommandError as error:
                programs.remove(program)
                yield Outcome(f"{program.path.name}:(start)", "failed", detail=str(error))


SUITES = {name: Library(packages) for name, packages in PACKAGES.items()}
