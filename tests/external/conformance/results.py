"""What becomes of outcomes: the journal, the known failures and JUnit."""

import dataclasses
import fnmatch
import hashlib
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import harness
from conformance import Outcome

KNOWN_FAILURES = Path(__file__).with_name("known_failures.txt")
JUNIT_TAGS = {"failed": "failure", "timeout": "failure", "skipped": "skipped", "known": "skipped"}


class Journal:
    """This build's outcomes, a line each, so that a run can go on from there."""

    def __init__(self, label):
        product = [harness.WAVEJIT, *harness.BUILD.glob("lib*/*wavejit*")]
        contents = b"".join(path.read_bytes() for path in sorted(product) if path.is_file())
        self.build = hashlib.sha256(contents).hexdigest()[:16]
        self.path = harness.BUILD / "conformance" / f"{label}.txt"
        self.path.parent.mkdir(exist_ok=True)
        self.path.touch()

    def passed(self):
        rows = re.findall(rf"^{self.build} (\{{.*\}})$", self.path.read_text(), re.MULTILINE)
        latest = {fields["name"]: Outcome(**fields) for fields in map(json.loads, rows)}
        return {name: last for name, last in latest.items() if last.verdict == "passed"}

    def record(self, outcome):
        with self.path.open("a") as file:
            print(self.build, json.dumps(dataclasses.asdict(outcome)), file=file)


def explained(outcome, *place):
    """Marks an outcome that the list of known failures has for this suite, stack and GPU."""
    if outcome.verdict != "passed":
        for line in re.findall(r"^[^#\n].*", KNOWN_FAILURES.read_text(), re.MULTILINE):
            patterns, output, cause = line.split(" | ")
            pairs = zip((*place, outcome.name), patterns.split(), strict=True)
            verdict = "skipped" if cause.startswith("It skips") else "failed"
            is_like = outcome.verdict == verdict and output in outcome.detail
            if is_like and all(fnmatch.fnmatchcase(*pair) for pair in pairs):
                return dataclasses.replace(outcome, verdict="known", detail=cause)
    return outcome


def write_junit(path, outcomes_by_suite):
    root = ElementTree.Element("testsuites")
    for name, outcomes in outcomes_by_suite.items():
        tags = [JUNIT_TAGS.get(outcome.verdict) for outcome in outcomes]
        counts = {"failures": str(tags.count("failure")), "skipped": str(tags.count("skipped"))}
        suite = ElementTree.SubElement(root, "testsuite", counts, name=name, tests=str(len(tags)))
        for outcome, tag in zip(outcomes, tags, strict=True):
            case = ElementTree.SubElement(
                suite, "testcase", classname=name, name=outcome.name, time=f"{outcome.seconds:.3f}"
            )
            if tag:
                text = re.sub(r"[\x00-\x08\x0b-\x1f]", "", outcome.detail)
                ElementTree.SubElement(case, tag, message=outcome.verdict).text = text
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
