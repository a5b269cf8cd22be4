"""FILE --list names the GPU cases of one of PyTorch's test files. FILE CASE... runs them."""

import os
import runpy
import sys
import types
import unittest

import torch

path, *wanted = sys.argv[1:]
sys.argv = [path]  # PyTorch's helpers parse it.
sys.path[0] = os.path.dirname(path)
assert torch.cuda.is_available(), "PyTorch finds no GPU"
defined = types.SimpleNamespace(**runpy.run_path(path))


def gpu_cases():
    """Those that PyTorch makes for the device, and that its authors have not turned off here."""
    for name, group in vars(defined).items():
        if isinstance(group, type) and getattr(group, "device_type", None) == "cuda":
            for case in unittest.defaultTestLoader.getTestCaseNames(group):
                parts = group, getattr(group, case)
                if not any(getattr(part, "__unittest_skip__", False) for part in parts):
                    yield f"{name}.{case}"


def verdict_of(name):
    group, case = name.split(".", 1)
    result = unittest.TestResult()
    unittest.TestSuite([getattr(defined, group)(case)]).run(result)
    torch.cuda.synchronize()
    problems = [text for _, text in result.errors + result.failures]
    problems += ["it should have failed"] * len(result.unexpectedSuccesses)
    if problems:
        return "FAILED", problems
    # An expected failure would hide any fault, so it is no pass.
    skips = [why for _, why in result.skipped]
    skips += ["its authors expect it to fail"] * len(result.expectedFailures)
    return "SKIPPED" if skips else "OK", skips


if wanted == ["--list"]:
    print(*gpu_cases(), sep="\n")
else:
    for name in wanted:
        print(f"\n[ RUN ] {name}", flush=True)
        verdict, remarks = verdict_of(name)
        print(*remarks, f"\n[ {verdict} ] {name}", sep="\n", flush=True)
