import argparse
import hashlib
import math
import re
import sys
import textwrap
import time
from collections import Counter

import harness
from conformance import suites

DETAIL_LINES = 40


class Journal:
    """The cases that this build has passed, a line each, so that a run can go on from there."""

    def __init__(self, suite, stack, resume):
        product = [harness.WAVEJIT, *harness.BUILD.glob("lib*/*wavejit*")]
        contents = b"".join(path.read_bytes() for path in sorted(product) if path.is_file())
        self.build = hashlib.sha256(contents).hexdigest()[:16]
        self.path = harness.BUILD / "conformance" / f"{suite}.{stack}.txt"
        self.path.parent.mkdir(exist_ok=True)
        self.path.touch()
        lines = self.path.read_text().splitlines() if resume else []
        rows = [line.split(" ", 2) for line in lines if line.startswith(self.build)]
        self.verdicts = {row[2]: row[1] for row in rows if len(row) == 3}

    def record(self, case, verdict):
        with self.path.open("a") as file:
            print(self.build, verdict, case.name, file=file)


def attempt(case, seconds):
    try:
        case.run(seconds)
    except (AssertionError, OSError, harness.CommandError) as error:
        lines = str(error).splitlines()
        return "failed", "\n".join(lines[:1] + lines[1:][-DETAIL_LINES:])
    return "passed", ""


def run_suite(name, suite, arguments, deadline):
    """Yields each case's verdict."""
    stack = arguments.stack or suite.STACKS[0]
    journal = Journal(name, stack, arguments.resume)
    for case in suite.cases(stack, arguments.seed):
        if not re.search(arguments.match, case.name):
            continue
        start = time.monotonic()
        if arguments.list:
            print(f"{name}: {case.name}")
        elif journal.verdicts.get(case.name) == "passed":
            print(f"passed {name}: {case.name} ({stack}, earlier)")
            yield "passed"
        elif start > deadline:
            yield "not run"
        else:
            verdict, detail = attempt(case, case.seconds * arguments.patience)
            journal.record(case, verdict)
            seconds = time.monotonic() - start
            print(f"{verdict} {name}: {case.name} ({stack}, {seconds:.1f} s)", flush=True)
            if detail:
                print(textwrap.indent(detail, "    "), flush=True)
            yield verdict


def parse(known):
    parser = argparse.ArgumentParser(prog="./dev conformance")
    add = parser.add_argument
    described = "; ".join(f"{name}: {suite.__doc__}" for name, suite in known.items())
    add("suites", nargs="*", metavar="SUITE", help=described)
    add("--stack", choices=harness.STACKS, help="default: each suite's own")
    add("--seed", type=int, default=1, help="chooses the samples")
    add("-k", "--match", default="", metavar="REGEX", help="only the cases with such a name")
    add("--list", action="store_true", help="name the cases, and run none")
    add("--resume", action="store_true", help="keep what this build has already passed")
    add("--minutes", type=float, default=math.inf, help="start no case after this long")
    add("--patience", type=float, default=1, metavar="FACTOR", help="scales each case's limit")
    arguments = parser.parse_intermixed_args()
    fitting = [name for name in known if arguments.stack in (None, *known[name].STACKS)]
    for name in arguments.suites:
        if name not in known:
            parser.error(f"unknown suite '{name}'; the suites are {', '.join(known)}")
        if name not in fitting:
            parser.error(f"the stacks of '{name}' are {', '.join(known[name].STACKS)}")
    arguments.suites = arguments.suites or fitting
    return arguments


def main():
    known = harness.modules_of(suites)
    arguments = parse(known)
    deadline = time.monotonic() + 60 * arguments.minutes
    counts = Counter()
    for name in arguments.suites:
        try:
            for verdict in run_suite(name, known[name], arguments, deadline):
                counts[verdict] += 1
        except harness.CommandError as error:
            print(f"failed {name}: it could not be prepared: {error}", flush=True)
            counts["failed"] += 1
    if arguments.list:
        return 0
    if counts["not run"]:
        print(f"{counts['not run']} cases did not start in time; go on with --resume")
    print(harness.summary(counts["passed"], counts["failed"], counts["not run"]))
    return 0 if set(counts) == {"passed"} else 1


sys.exit(main())
