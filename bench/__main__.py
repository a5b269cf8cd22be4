"""Prints figures as Markdown tables. Fails on a wrong result or a missed target."""

import argparse
import os
import sys

import harness
from bench import benchmarks, cpu_field, has_avx512


def main() -> int:
    known = harness.modules_of(benchmarks)
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    for name in set(names) - set(known):
        parser.error(f"unknown benchmark '{name}'; the benchmarks are {', '.join(known)}")

    cores = len(os.sched_getaffinity(0))
    print(f"{cpu_field('model name')}, {cores} cores, {'' if has_avx512() else 'no '}AVX-512")
    failed = False
    for name in names:
        print(f"\n{name}: {known[name].__doc__}\n")
        print(f"| {'Figure':44} | {'Measured':>16} | {'Target':20} |")
        print(f"|{'-' * 46}|{'-' * 17}:|{'-' * 22}|", flush=True)
        try:
            for figure in known[name].measure():
                value = f"{figure.value:.2f} {figure.unit}"
                target = figure.target() + (", MISSED" if figure.missed() else "")
                print(f"| {figure.name:44} | {value:>16} | {target:20} |", flush=True)
                failed |= figure.missed()
        except harness.CommandError as error:
            print(error, file=sys.stderr)
            failed = True
    return int(failed)


sys.exit(main())
