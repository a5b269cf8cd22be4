import argparse
import math
import re
import sys
import textwrap
import time
from collections import Counter
from pathlib import Path

import harness
import load
from conformance import Outcome, case_tables, libraries, results, suites, table, torch_tests

DETAIL_LINES = 40
PROGRESS_SECONDS = 10


def attempt(case, seconds):
    start = time.monotonic()
    try:
        case.run(seconds)
    except (AssertionError, OSError, harness.CommandError) as error:
        first, *lines = str(error).splitlines() or [""]
        # ROCr follows wavejit's report of a fault with a long one of its own.
        report = next((i for i, line in enumerate(lines) if line.startswith("wavejit:")), None)
        shown = lines[-DETAIL_LINES:] if report is None else lines[report:][:DETAIL_LINES]
        detail = "\n".join([first, *shown])
        return Outcome(case.name, "failed", time.monotonic() - start, detail)
    return Outcome(case.name, "passed", time.monotonic() - start)


def run_cases(cases, arguments):
    end = time.monotonic() + 60 * arguments.minutes
    for case in cases:
        if time.monotonic() < end:
            yield attempt(case, case.seconds * arguments.patience)
        else:
            yield Outcome(case.name, "skipped", detail="it did not start in time; use --resume")


def is_for(gpu, name):
    """A case whose name has no target runs on the default one."""
    return gpu is None or gpu in (re.findall(r"gfx[0-9a-f]+", name) or [harness.DEFAULT_GPU])


def plan(suite, stack, arguments, earlier):
    """The names of the cases to run, and an iterator that runs them."""

    def wanted(name):
        return re.search(arguments.match, name) and name not in earlier

    if isinstance(suite, libraries.Library):
        programs = list(suite.programs(stack, arguments, wanted))
        names = [f"{each.path.name}:{name}" for each in programs for name in each.waiting]
        return names, libraries.run_programs(programs, arguments)
    cases = suite.cases(stack, arguments.seed)
    cases = [case for case in cases if wanted(case.name) and is_for(arguments.gpu, case.name)]
    return [case.name for case in cases], run_cases(cases, arguments)


def tally(outcomes, total):
    counts = Counter(outcome.verdict for outcome in outcomes)
    verdicts = "".join(f", {count} {verdict}" for verdict, count in sorted(counts.items()))
    launched = sum(outcome.launched for outcome in outcomes if outcome.verdict == "passed")
    kernels = f"; {launched} passes launched a library kernel" if launched else ""
    return f"{len(outcomes)} of {total} cases{verdicts}{kernels}"


def run_suite(name, suite, arguments, outcomes):
    place = name, arguments.stack or suite.STACKS[0], arguments.gpu or harness.DEFAULT_GPU
    loaded = f"load{arguments.load}" if arguments.load else None  # Idle passes prove less.
    journal = results.Journal(".".join(filter(None, (*place, arguments.check, loaded))))
    earlier = journal.passed() if arguments.resume else {}
    commit = table.source() if arguments.record else None
    names, running = plan(suite, place[1], arguments, earlier)
    if arguments.list:
        sys.stdout.writelines(f"{name}: {case}\n" for case in names)
        return
    outcomes += [each for each in earlier.values() if re.search(arguments.match, each.name)]
    total = len(outcomes) + len(names)
    brief = isinstance(suite, libraries.Library)
    shown = time.monotonic()
    for outcome in running:
        outcome = results.explained(outcome, *place)
        journal.record(outcome)
        outcomes.append(outcome)
        if not brief or outcome.verdict not in ("passed", "known"):
            print(f"{outcome.verdict} {name}: {outcome.name} ({place[1]}, {outcome.seconds:.1f} s)")
            if outcome.detail:
                print(textwrap.indent(outcome.detail, "    "))
        if brief and time.monotonic() > shown + PROGRESS_SECONDS:
            shown = time.monotonic()
            print(f"{name} so far: {tally(outcomes, total)}")
    print(f"{name} in {place[1]}: {tally(outcomes, total)}")
    if arguments.record:
        existing = max(total, case_tables.count_records(place[1], f"{name}-test"))
        table.record(table.row_of(place, arguments, outcomes, existing, commit), libraries.SUITES)


def parse(known):
    parser = argparse.ArgumentParser(prog="./dev conformance")
    add = parser.add_argument
    own = [
        f"{name}: {each.__doc__}" for name, each in known.items() if name not in libraries.SUITES
    ]
    described = "; ".join([*own, f"AMD's tests: {', '.join(libraries.SUITES)}"])
    add("suites", nargs="*", metavar="SUITE", help=described)
    add("--stack", choices=harness.STACKS, help="default: each suite's own")
    add("--gpu", metavar="TARGET", help=f"default for AMD's tests: {harness.DEFAULT_GPU}")
    add("--seed", type=int, default=1, help="chooses the samples")
    add("-k", "--match", default="", metavar="REGEX", help="only the cases with such a name")
    add("--program", default="", metavar="REGEX", help="only such programs of AMD's tests")
    add("--check", metavar="LIST", help="run under these of wavejit's checks; a finding fails")
    add("--list", action="store_true", help="name the cases, and run none")
    add("--resume", action="store_true", help="keep what this build has already passed")
    add("--record", action="store_true", help="put the counts in docs/conformance.md")
    add("--minutes", type=float, default=math.inf, help="in each suite, start no case after this")
    add("--patience", type=float, default=1, metavar="FACTOR", help="scales each case's limit")
    junit = harness.BUILD / "conformance" / "junit.xml"
    add("--junit", type=Path, default=junit, metavar="FILE", help="default: %(default)s")
    arguments = load.parse_with_option(parser, sys.argv[1:])
    if arguments.record and (arguments.match or arguments.program or arguments.check):
        parser.error("--record is for whole suites and their samples, with no check")
    fitting = [name for name in known if arguments.stack in (None, *known[name].STACKS)]
    for name in arguments.suites:
        if name not in known:
            parser.error(f"unknown suite '{name}'; the suites are {', '.join(known)}")
        if name not in fitting:
            parser.error(f"the stacks of '{name}' are {', '.join(known[name].STACKS)}")
    arguments.suites = arguments.suites or fitting
    return arguments


def run_suites(known, arguments):
    harness.COMMON_OPTIONS += ["--check", arguments.check] if arguments.check else []
    outcomes = {name: [] for name in arguments.suites}
    for name in outcomes:
        try:
            run_suite(name, known[name], arguments, outcomes[name])
        except harness.CommandError as error:
            print(f"failed {name}: it could not be prepared: {error}")
            outcomes[name].append(Outcome("(preparation)", "failed", detail=str(error)))
        if not arguments.list:
            results.write_junit(arguments.junit, outcomes)
    counts = Counter(outcome.verdict for each in outcomes.values() for outcome in each)
    failed = counts["failed"] + counts["timeout"]
    if arguments.list:
        return 1 if failed else 0
    known_failures = f", {counts['known']} known" if counts["known"] else ""
    print(harness.summary(counts["passed"], failed, counts["skipped"]) + known_failures)
    return 0 if set(counts) - {"known"} == {"passed"} else 1


def main():
    sys.stdout.reconfigure(line_buffering=True)
    known = harness.modules_of(suites) | torch_tests.SUITES | libraries.SUITES
    arguments = parse(known)
    with load.busy_loops(0 if arguments.list else arguments.load):
        return run_suites(known, arguments)


sys.exit(main())
