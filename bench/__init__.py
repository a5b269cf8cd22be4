"""Benchmarks. Each module in `benchmarks` has a docstring and a `measure()` that yields Figures."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import harness

PROGRAMS = Path(__file__).parent / "programs"
RESULTS = harness.BUILD / "bench"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    def missed(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        return too_low or (self.at_most is not None and self.value > self.at_most)

    def target(self) -> str:
        if self.at_least is not None:
            return f"at least {self.at_least:g}"
        return "" if self.at_most is None else f"at most {self.at_most:g}"


def program(name: str, *flags: str) -> Path:
    return harness.build_hip(PROGRAMS / f"{name}.hip", "-O3", *flags)


def readings(result: harness.Result) -> dict[str, float]:
    """Each program checks its own results, and prints what it measured as one JSON object."""
    return dict(json.loads(result.check().stdout))


def cpu_field(name: str) -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        key, _, value = line.partition(":")
        if key.strip() == name:
            return value.strip()
    return ""


def has_avx512() -> bool:
    return "avx512f" in cpu_field("flags").split()


def host() -> str:
    cores = len(os.sched_getaffinity(0))
    return f"{cpu_field('model name')}, {cores} cores, {'' if has_avx512() else 'no '}AVX-512"


def save(name: str, results: Mapping[str, object]) -> None:
    """Writes build/bench/NAME.json."""
    (RESULTS / f"{name}.json").write_text(json.dumps({"host": host(), **results}, indent=1) + "\n")
