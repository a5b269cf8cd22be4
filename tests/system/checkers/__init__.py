"""Runs programs under the checkers, and reads their reports."""

import json
import re
import tempfile
from pathlib import Path

import harness

FOLDER = Path(__file__).parent
WAVE32_GPU = "gfx1030"  # The one that every stack can build for.


def watch(hip, program, *arguments, options=()):
    """Returns the run and its JSON report."""
    with tempfile.TemporaryDirectory(dir=harness.BUILD) as folder:
        path = Path(folder) / "report.json"
        options = [*options, "--report-json", path]
        result = hip.run(program, *arguments, options=options)
        assert path.exists(), result
        return result, json.loads(path.read_text())


def line_of(source, comment):
    """The number of the one line that ends in this comment."""
    lines = (FOLDER / source).read_text().splitlines()
    (number,) = (i + 1 for i, line in enumerate(lines) if line.endswith(f"// {comment}"))
    return number


def kernel_of(side):
    return re.search(r"(\w+)(<.*>)?(\(|$)", side["kernel"])[1]
