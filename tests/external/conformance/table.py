"""The table of current results in the docs, which has a row for each suite, stack and GPU."""

import math
import re
from collections import Counter

import harness

PAGE = harness.CHECKOUT / "docs" / "conformance.md"
README = harness.CHECKOUT / "README.md"
LABELS = ("Suite", "Stack", "GPU", "Run", "Source")
COUNTS = ("Exist", "Ran", "Passed", "With a library kernel", "Skipped", "Failed")
HEAD = f"| {' | '.join(LABELS + COUNTS)} |\n|{'---|' * len(LABELS)}{'--:|' * len(COUNTS)}\n"
HEADLINE = r"[\d,]+ cases that launch a library's kernel pass, out of [\d,]+ cases"


def source():
    """The last commit that changed the product."""
    git = ["git", "-C", harness.CHECKOUT]
    commit = harness.execute([*git, "log", "-1", "--format=%h", "--", "src"]).check().stdout.strip()
    is_edited = harness.execute([*git, "status", "--porcelain", "src"]).check().stdout
    return f"{commit}, edited" if is_edited else commit


def row_of(place, arguments, outcomes, existing, commit):
    run = "whole" if math.isinf(arguments.minutes) else f"{arguments.minutes:g} min"
    run += f", patience {arguments.patience:g}" if arguments.patience != 1 else ""
    # A known outcome's detail is its cause.
    verdicts = Counter(
        "skipped"
        if each.verdict == "known" and each.detail.startswith("It skips")
        else each.verdict
        for each in outcomes
    )
    launched = sum(each.launched for each in outcomes if each.verdict == "passed")
    failed = len(outcomes) - verdicts["passed"] - verdicts["skipped"]
    counts = existing, len(outcomes), verdicts["passed"], launched, verdicts["skipped"], failed
    return (*place, run, commit, *(f"{count:,}" for count in counts))


def with_row(page, row):
    """Gives the page with that row in place of its older self, and all the rows."""
    found = re.search(rf"{re.escape(HEAD)}((?:\|.*\n)*)", page)
    rows = [tuple(line[2:-2].split(" | ")) for line in found[1].splitlines()]
    rows = sorted([*(old for old in rows if old[:3] != row[:3]), row])
    text = "".join(f"| {' | '.join(each)} |\n" for each in rows)
    return page[: found.start(1)] + text + page[found.end(1) :], rows


def headline(rows, libraries):
    """It counts each library once, on the default GPU."""
    chosen = {row[0]: row for row in rows if row[0] in libraries and row[2] == harness.DEFAULT_GPU}

    def total(column):
        index = (LABELS + COUNTS).index(column)
        return sum(int(row[index].replace(",", "")) for row in chosen.values())

    launched, existing = total("With a library kernel"), total("Exist")
    return f"{launched:,} cases that launch a library's kernel pass, out of {existing:,} cases"


def record(row, libraries):
    page, rows = with_row(PAGE.read_text(), row)
    PAGE.write_text(page)
    README.write_text(re.sub(HEADLINE, headline(rows, libraries), README.read_text()))
