"""What the runners of other people's test programs share."""

import re

import harness

# Where `./dev test` and `./dev conformance` look for the acceptance programs.
FOLDER = harness.CHECKOUT.parent / "shared" / "acceptance"


class SkippedError(AssertionError):
    """The outside program skipped the case, which therefore has not passed."""


def case_names(source):
    """Of a GoogleTest file's text."""
    return [".".join(pair) for pair in re.findall(r"^TEST(?:_F)?\((\w+), (\w+)\)", source, re.M)]
