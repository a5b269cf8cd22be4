import argparse
import sys
import textwrap
import time
from collections import Counter
from pathlib import Path

import harness
import load
from acceptance import suites
from outside import SkippedError


def outcome(case):
    if case.not_applicable:
        return "n/a", f"not applicable: {case.not_applicable}"
    try:
        remark = case.run()
    except SkippedError as reason:
        return "skipped", str(reason)
    except (AssertionError, OSError, harness.CommandError) as error:
        return "failed", str(error)
    return "passed", remark or ""


def parse(known):
    parser = argparse.ArgumentParser(prog="./dev acceptance")
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--stack", choices=harness.STACKS, help="default: each suite's own")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(known))
    arguments = load.parse_with_option(parser, sys.argv[1:])
    if not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is not a folder")
    for name in set(arguments.suites) - set(known):
        parser.error(f"unknown suite '{name}'; the suites are {', '.join(known)}")
    return arguments


def run_suites(known, arguments):
    fitting = [name for name in known if arguments.stack in (None, *known[name].STACKS)]
    counts = Counter()
    for name in arguments.suites or fitting:
        stack = arguments.stack or known[name].STACKS[0]
        for case in known[name].cases(arguments.folder.resolve(), stack):
            start = time.monotonic()
            verdict, detail = outcome(case)
            counts[verdict] += 1
            seconds = time.monotonic() - start
            print(f"{verdict:7} {name}: {case.name} ({stack}, {seconds:.1f} s)", flush=True)
            if detail:
                print(textwrap.indent(detail, "    "), flush=True)
    print(harness.summary(counts["passed"], counts["failed"], counts["skipped"]))
    return 0 if set(counts) - {"n/a"} == {"passed"} else 1


def main():
    known = harness.modules_of(suites)
    arguments = parse(known)
    with load.busy_loops(arguments.load):
        return run_suites(known, arguments)


sys.exit(main())
