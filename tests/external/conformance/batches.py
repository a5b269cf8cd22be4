"""Runs many cases of a test program in one process, and watches each through its output."""

import contextlib
import itertools
import os
import re
import select
import signal
import subprocess
import time
from collections import Counter, deque

import harness
from conformance import Outcome, usage

# Thrust ends no line between the start of a case and its output.
LINE_END = re.compile(rb"[\n\r]|(?<=\w\.\.\.)")
# rocBLAS, rocWMMA and their kin give up on a case with these words, and still report OK.
GAVE_UP = re.compile(
    r"skipped test|test skipped|skipping|insufficient .*memory|, skipped$", re.IGNORECASE
)
DISPATCH = re.compile(r"logging\W+dispatch .* name=(.*)")
# A checker's report, but for faults, which fail their case.
FINDING = re.compile(r"wavejit: (?!fault)([a-z-]+): ")
FINDING_END = re.compile(r"  in .*, process \d+")
# The runtime's copies and fills, and the empty kernel with which rocSPARSE makes a handle.
INCIDENTAL_KERNELS = ("__amd_rocclr_", "init_kernel()")
KEPT_LINES = 40
START_SECONDS = 900
ARGUMENT_BYTES = 120_000  # Linux allows 128 KiB.
LONG_SECONDS = 1  # Reading /proc for each quick case would take longer than the case.


def lines_of(process, deadline):
    """Yields output until the process ends, and raises TimeoutError once deadline() has passed."""
    rest = b""
    while time.monotonic() < deadline():
        ended = process.poll() is not None
        # The daemon holds the pipe too, so its closing does not tell.
        if select.select([process.stdout], [], [], 0 if ended else 0.2)[0]:
            chunk = os.read(process.stdout.fileno(), 1 << 16)
            *lines, rest = LINE_END.split(rest + chunk)
            yield from (line.decode(errors="replace") for line in lines)
            if chunk:
                continue
            time.sleep(0.05)
        if ended:
            yield rest.decode(errors="replace")
            return
    raise TimeoutError


class Watch:
    """What the output has told of the case that is running."""

    def __init__(self, framework, group, limit):
        self.framework = framework
        self.group = group
        self.limit = limit
        self.finding = []
        self.begin(None)

    def begin(self, name):
        self.name = name
        self.start = time.monotonic()
        self.lines = deque(maxlen=KEPT_LINES)
        self.kernel = ""
        self.gave_up = False
        self.used_before = None

    def deadline(self):
        if self.used_before is None and time.monotonic() > self.start + LONG_SECONDS:
            self.used_before = usage.seconds_by_owner(self.group)
        return self.start + (self.limit if self.name else max(self.limit, START_SECONDS))

    def end(self, verdict, *remarks):
        if verdict == "passed" and self.gave_up:
            verdict = "skipped"
        kernel = [f"last kernel: {self.kernel[:300]}"] if self.kernel else []
        detail = "" if verdict == "passed" else "\n".join([*remarks, *self.lines, *kernel])
        seconds = time.monotonic() - self.start
        outcome = Outcome(self.name, verdict, seconds, detail, bool(self.kernel))
        self.begin(None)
        return outcome

    def read_finding(self, line):
        """Reports come a moment late, so each is an outcome of its own."""
        self.finding.append(line[:600])
        if not FINDING_END.match(line):
            return None
        lines, self.finding = self.finding, []
        detail = "\n".join([*lines, f"in or just before {self.name}"])
        return Outcome(f"({FINDING.search(lines[0])[1]})", "failed", detail=detail)

    def read(self, line):
        """Returns an Outcome if the line ends a case or a finding."""
        if self.finding or FINDING.search(line):
            return self.read_finding(line)
        if start := self.framework.start.search(line):
            self.begin(start[1])
        elif (end := self.framework.end.search(line)) and end[2] == self.name:
            return self.end(self.framework.verdicts[end[1]])
        elif dispatch := DISPATCH.search(line):
            if not dispatch[1].startswith(INCIDENTAL_KERNELS):
                self.kernel = dispatch[1] or "unnamed"
        elif line and not line.startswith("logging:"):
            self.gave_up |= bool(GAVE_UP.search(line))
            self.lines.append(line[:300])
        return None


def fitting_one_argument(names):
    lengths = itertools.accumulate(len(name) + 1 for name in names)
    return names[: max(1, sum(length < ARGUMENT_BYTES for length in lengths))]


def run_cases(framework, command, names, seed, limit):
    """Yields an Outcome for at least one of the names. A crash or a hang ends the process, so the
    caller runs the rest again. Closing the generator ends it too."""
    names = fitting_one_argument(names)
    process = subprocess.Popen(
        [*map(str, command), *framework.options(names, seed)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd="/tmp",
        process_group=0,
    )
    watch, waiting = Watch(framework, process.pid, limit), set(names)
    try:
        for outcome in filter(None, map(watch.read, lines_of(process, watch.deadline))):
            if outcome.name not in names and not outcome.name.startswith("("):
                raise harness.CommandError(f"it ignores its filter, and ran {outcome.name}")
            waiting.discard(outcome.name)
            yield outcome
        verdict, remark = "failed", f"the program ended with status {process.returncode}"
    except TimeoutError:
        spent = usage.since(watch.used_before or Counter(), process.pid)
        verdict, remark = "timeout", f"it ran out of time; {spent}"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        process.stdout.close()
    if watch.name in waiting:
        yield watch.end(verdict, remark)
    elif len(waiting) == len(names):
        raise harness.CommandError("\n".join([f"no case started: {remark}", *watch.lines]))
    elif process.returncode not in (0, 1) or verdict == "timeout":
        watch.name = "(between cases)"
        yield watch.end(verdict, remark)
