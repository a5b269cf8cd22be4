"""Compares the times of the same workloads, and holds the targets that several benchmarks share."""

from collections.abc import Iterator, Mapping
from statistics import geometric_mean

from bench import Figure

Column = Mapping[str, float]  # By workload.

BASELINE = "gfx90a"
OVER_BASELINE = {"gfx942": 1.5, "gfx1100": 1.2, "gfx1201": 1.2}


def ratios(times: Column, others: Column) -> dict[str, float]:
    return {name: times[name] / other for name, other in others.items()}


def mean_and_worst(
    label: str, costs: Column, mean_limit: float, worst_limit: float | None = None
) -> Iterator[Figure]:
    worst = max(costs, key=costs.__getitem__)
    mean = geometric_mean(costs.values())
    yield Figure(f"{label}: geometric mean", mean, "x", at_most=mean_limit)
    yield Figure(f"{label}: at worst ({worst})", costs[worst], "x", at_most=worst_limit)


def against_native(label: str, times: Column, native: Column) -> Iterator[Figure]:
    return mean_and_worst(label, ratios(times, native), 1.5, 5)


def against_baseline(by_gpu: Mapping[str, Column]) -> Iterator[Figure]:
    for gpu, times in by_gpu.items():
        if gpu != BASELINE:
            costs = ratios(times, by_gpu[BASELINE])
            yield from mean_and_worst(f"{gpu} / {BASELINE}", costs, OVER_BASELINE[gpu])


def print_table(seconds: Mapping[str, Column], factors: Mapping[str, Column]) -> None:
    """The first column gives the rows. One with gaps has no mean."""
    columns = {
        f"{title}, ms": {name: 1e3 * time for name, time in column.items()}
        for title, column in seconds.items()
    } | {title: dict(column) for title, column in factors.items()}
    names = list(next(iter(seconds.values())))
    for column in columns.values():
        if len(column) == len(names):
            column["Geometric mean"] = geometric_mean(column.values())
    print(f"| {'Kernel':16} | {' | '.join(columns)} |")
    print(f"|{'-' * 18}|" + "".join(f"{'-' * (len(title) + 1)}:|" for title in columns))
    for name in (*names, "Geometric mean"):
        cells = (
            (f"{column[name]:.2f}" if name in column else "").rjust(len(title))
            for title, column in columns.items()
        )
        print(f"| {name:16} | {' | '.join(cells)} |")
    print()
