#!/usr/bin/env python3
"""Unpacks the archives beside it, and runs their cases on this machine's NVIDIA card."""

import argparse
import collections
import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LAUNCHES = re.compile(r"launches of .*: (\d+) on the card, (\d+) on the CPU")
FALLBACK = re.compile(r"(\d+) on the CPU, because ([^:]*):")
STATISTICS = re.compile(r"wavejit: (  |launches of|statistics for)|  +(\d|ms |[a-z ]+  \d)")
SHOWN_LINES = 12


def execute(command, case, options):
    """The status, or None after a time-out, and all the output."""
    parts = [options.into / case["stack"], options.into / case["part"]]
    env = {**os.environ, **case["env"], "WAVEJIT_CACHE_DIR": str(options.into / "cache")}
    for name, folder in (("LD_LIBRARY_PATH", "lib"), ("PATH", "bin")):
        env[name] = ":".join(
            filter(None, [*(str(each / folder) for each in parts), os.getenv(name)])
        )
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(
            command, cwd=options.into, env=env, start_new_session=True, **streams
        )
        try:
            status = process.wait(options.seconds or case["seconds"])
        except subprocess.TimeoutExpired:
            status = None
            for last_words in (signal.SIGINT, signal.SIGKILL):
                with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, last_words)
                    process.wait(5)
        output.seek(0)
        return status, output.read()


def judge(case, options):
    """What is wrong with it, if anything, and its output."""
    if not (options.into / case["stack"]).exists():
        return f"it needs {case['stack']}.tar.xz", ""
    status, output = execute(case["command"], case, options)
    found = re.search(case["expects"], output, re.MULTILINE)
    if status != case["status"]:
        return "timed out" if status is None else f"status {status}", output
    if not found:
        return f"nothing matches {case['expects']}", output
    if case["reference"] and found[0] not in execute(case["reference"], case, options)[1].split(
        "\n"
    ):
        return f"the reference does not print {found[0]}", output
    return None, output


def run_case(case, options):
    start = time.monotonic()
    problem, output = judge(case, options)
    title = f"{case['part']} {case['name']}"
    (options.logs / re.sub(r"[^\w-]+", "_", title)).write_text(output)
    if problem or case["alone"]:
        lines = [line for line in output.splitlines() if not STATISTICS.match(line)]
        lines = lines[-SHOWN_LINES if problem else 0 :]
        heading = f"{title}: {problem or 'passed'}, in {time.monotonic() - start:.0f} s"
        print("\n    ".join([heading, *lines]), flush=True)
    return problem, output


def count_launches(part, listing, cases, outputs):
    """Returns how many groups have too few on the card."""
    groups = collections.defaultdict(str)
    for case, output in zip(cases, outputs):  # noqa: B905 (older Pythons run this)
        groups[case["name"].split()[0]] += output
    short = 0
    for group, output in groups.items():
        counts = LAUNCHES.findall(output)
        on_card, on_cpu = (sum(int(pair[index]) for pair in counts) for index in (0, 1))
        reasons = collections.Counter()
        for count, reason in FALLBACK.findall(output):
            reasons[reason] += int(count)
        share, excused = listing["share"], listing["excused"]
        counted = on_cpu - sum(
            n for why, n in reasons.items() if excused and re.search(excused, why)
        )
        is_short = on_card < share * max(on_card + counted, 1)
        short += is_short
        print(f"{part} {group}: {on_card} launches on the card, {on_cpu} on the CPU", end="")
        print(f", of which {counted} are unexcused: less than {share:.0%}" if is_short else "")
        for reason, count in reasons.most_common():
            print(f"    {count} because {reason}")
    return short


def run_part(part, options):
    """Returns how many checks passed and failed."""
    listing = json.loads((options.into / part / "cases.json").read_text())
    cases = [
        {**case, "part": part} for case in listing["cases"] if re.search(options.k, case["name"])
    ]
    cases.sort(key=lambda case: case["alone"])
    with ThreadPoolExecutor(options.jobs) as pool:
        together = [case for case in cases if not case["alone"]]
        results = list(pool.map(lambda case: run_case(case, options), together))
    results += [run_case(case, options) for case in cases if case["alone"]]
    failed = sum(problem is not None for problem, _ in results)
    outputs = [output for _, output in results]
    short = count_launches(part, listing, cases, outputs) if listing["share"] else 0
    return len(results) - failed, failed + short


def main():
    here = Path(__file__).resolve().parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="part", help="all, unless some are named")
    parser.add_argument("-k", default="", metavar="PATTERN", help="run the cases that match")
    parser.add_argument("--into", type=Path, default=here / "unpacked", help="unpack there")
    parser.add_argument("--logs", type=Path, default=here / "logs", help="keep the outputs there")
    parser.add_argument("--jobs", type=int, default=max(os.cpu_count() // 2, 1))
    parser.add_argument("--seconds", type=int, help="give each case this long")
    options = parser.parse_args()
    options.into = options.into.resolve()
    for folder in (options.into, options.logs):
        folder.mkdir(parents=True, exist_ok=True)
    commands = [["tar", "-xf", each, "-C", options.into] for each in here.glob("*.tar.xz")]
    with ThreadPoolExecutor() as pool:
        list(pool.map(subprocess.check_call, commands))
    present = sorted(each.parent.name for each in options.into.glob("*/cases.json"))
    if missing := {"wavejit", *options.parts} - set(present):
        parser.error(f"{min(missing)}.tar.xz is not in {here}")
    counts = [run_part(part, options) for part in options.parts or present]
    passed, failed = map(sum, zip(*counts))  # noqa: B905
    print(f"{passed} passed, {failed} failed")
    sys.exit(failed > 0 or passed == 0)


if __name__ == "__main__":
    main()
