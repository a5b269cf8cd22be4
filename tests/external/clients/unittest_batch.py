"""Runs the named tests of a unittest file, with a line of JSON for each, or lists its tests."""

import json
import sys
import types
import unittest
from runpy import run_path

path, *wanted = sys.argv[1:]
module = types.SimpleNamespace(**run_path(path))
groups = unittest.defaultTestLoader.loadTestsFromModule(module)
tests = {test.id().split(".", 1)[1]: test for group in groups for test in group}


def is_skipped_by_its_authors(test):
    method = getattr(test, test.id().rpartition(".")[2])
    return any(getattr(each, "__unittest_skip__", False) for each in (test, method))


if not wanted:
    print(json.dumps([name for name in tests if not is_skipped_by_its_authors(tests[name])]))
for name in wanted:
    result = unittest.TestResult()
    unittest.TestSuite([tests[name]]).run(result)
    problems = [text for _, text in result.errors + result.failures]
    problems += [f"it skipped: {why}" for _, why in result.skipped]
    problems += ["it should have failed"] * len(result.unexpectedSuccesses)
    print("\nverdict", json.dumps([name, problems]), flush=True)
