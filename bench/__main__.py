"""Prints figures as Markdown tables. Fails on a wrong result or a missed target."""

import argparse
import sys

import harness
from bench import benchmarks, host


def main() -> int:
    known = harness.modules_of(benchmarks)
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--build-only", action="store_true", help="only make build/bench/NAME")
    arguments = parser.parse_args()
    names = arguments.names or known
    for name in set(names) - set(known):
        parser.error(f"unknown benchmark '{name}'; the benchmarks are {', '.join(known)}")

    if arguments.build_only:
        for name in names:
            if hasattr(known[name], "build"):
                print(known[name].build())
        return 0

    print(host())
    failed = False
    for name in names:
        print(f"\n{name}: {known[name].__doc__}\n", flush=True)
        try:
            for row, figure in enumerate(known[name].measure()):
                if row == 0:  # A benchmark may first print a table of its own.
                    print(f"| {'Figure':44} | {'Measured':>16} | {'Target':20} |")
                    print(f"|{'-' * 46}|{'-' * 17}:|{'-' * 22}|", flush=True)
                value = f"{figure.value:.2f} {figure.unit}"
                target = figure.target() + (", MISSED" if figure.missed() else "")
                print(f"| {figure.name:44} | {value:>16} | {target:20} |", flush=True)
                failed |= figure.missed()
        except harness.CommandError as error:
            print(error, file=sys.stderr)
            failed = True
    return int(failed)


sys.exit(main())
