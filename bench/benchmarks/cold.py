"""whole programs with an empty cache, as a share of their time with the interpreter alone"""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

import harness
from bench import RESULTS, Figure, native, save
from bench.platforms import AMD_OPENCL, on_host, opencl_program

LIMIT = 1.10
FEWEST_PAIRS = 2
MOST_PAIRS = 8
SHOWN = 8


@dataclass(frozen=True)
class Program:
    name: str
    arguments: Sequence[harness.Argument]  # For wavejit.
    stack: str = "host"


def test_programs() -> Iterator[Program]:
    folder = harness.CHECKOUT / "tests" / "system" / "hip"
    for source in sorted(folder.glob("*.hip")):
        directives = dict(re.findall(r"^// (\w+): (.*)", source.read_text(), re.MULTILINE))
        if harness.DEFAULT_GPU not in directives.get("targets", harness.DEFAULT_GPU).split():
            continue
        if "host" not in directives.get("stacks", "host").split():
            continue
        sources = folder.glob(f"modules/{source.name}")
        modules = [harness.build_hip(path, "-O3", "--genco") for path in sources]
        options = directives.get("wavejit", "").split()
        yield Program(source.stem, [*options, "--", harness.build_hip(source, "-O3"), *modules])


def benchmark_programs() -> Iterator[Program]:
    opencl = opencl_program()
    for name in on_host(opencl, "-l").stdout.split():
        yield Program(f"opencl {name}", ["--", opencl, "-r", 1, name], native.STACK)


def seconds(program: Program, engine: str) -> float:
    """The shell does the timing, which leaves out entering the stack."""
    timed: list[harness.Argument] = [
        "bash",
        "-c",
        'TIMEFORMAT=%3R; time "$@"',
        "time",
        harness.WAVEJIT,
    ]
    with tempfile.TemporaryDirectory(dir=RESULTS) as cache:
        command = [*timed, "--engine", engine, "--cache-dir", cache, *program.arguments]
        env = {**AMD_OPENCL, "LC_ALL": "C"}
        result = harness.execute(command, env=env, stack=program.stack, timeout=600).check()
    return float(result.stderr.split()[-1])


def ratio(program: Program) -> float:
    """Of least times. A program that seems too slow gets more runs on both sides."""
    cold = interpreted = float("inf")
    for pair in range(1, MOST_PAIRS + 1):
        interpreted = min(interpreted, seconds(program, "interpreter"))
        cold = min(cold, seconds(program, "auto"))
        if pair >= FEWEST_PAIRS and cold <= LIMIT * interpreted:
            break
    return cold / interpreted


def measure() -> Iterator[Figure]:
    programs = [*test_programs(), *benchmark_programs()]
    ratios = {program.name: ratio(program) for program in programs}
    save("cold", {"cold_over_interpreter": ratios})
    yield Figure(f"geometric mean of {len(ratios)}", 100 * geometric_mean(ratios.values()), "%")
    for rank, name in enumerate(sorted(ratios, key=lambda name: -ratios[name])):
        if rank < SHOWN or ratios[name] > LIMIT:
            yield Figure(name, 100 * ratios[name], "%", at_most=100 * LIMIT)
