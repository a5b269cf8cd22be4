"""c10's tests of device-side assertions, which reach the host through managed memory."""

import re

from outside import case_names
from slim_torch import HERE, build, expect_kernel, expect_pass, launches, run

FORKING = "from_2_processes"
# One test expects this line, which nothing in PyTorch 2.6 prints, so it would fail on any GPU.
STALE = "# of GPUs this process interacted with"


def own_files():
    """By the end of the file's name, already hipified."""
    files = sorted(build.tree().glob("c10/hip/test/impl/HIPAssertionsTest_*.hip"))
    return {file.stem.removeprefix("HIPAssertionsTest_"): file for file in files}


def check_one_process(name):
    text = own_files()[name].read_text()
    assert STALE not in (build.tree() / "c10/hip/HIPDeviceAssertionHost.cpp").read_text()
    text = re.sub(rf'ASSERT_THAT\(\s*err_str, HasSubstr\("{STALE} = 1"\)\);', "", text)
    (case,) = case_names(text)
    result = run(build.googletest(name, {"test.hip": text}), gpus=1)
    expect_pass(result, case)
    expect_kernel(result, "assertion", 1)


def run_forking(name, text):
    verdicts = HERE / "both_verdicts.cpp"
    test = build.googletest(name, {"test.hip": text, verdicts.name: verdicts.read_text()})
    return run(test, gpus=1, timeout=60)


def verdict(result, process):
    """Whether the parent or the child ran its kernel on GPU 0, and ended with no failed check."""
    kernel = "always_succeed" if process == "parent" else "always_fail"
    found = re.search(rf"^{process} (\d+): no check failed$", result.stdout, re.MULTILINE)
    ended = not result.returncode if process == "parent" else "wait status is 0\n" in result.stdout
    return bool(found and ended and launches(result, kernel) == {0: {int(found[1])}})


def with_fork_first(text):
    """Moves the line that starts HIP, by making the registry, to just after the fork."""
    (line,) = re.findall(r"^.*enabled_at_runtime = true;\n", text, re.MULTILINE)
    moved, count = re.subn(r"= fork\(\);\n", rf"\g<0>{line}", text.replace(line, ""))
    assert count == 1, "the program does not fork once"
    return moved


def check_two_processes(text):
    """Returns a remark if the program had to be changed. docs/pytorch-tests.md says why."""
    (case,) = case_names(text)
    result, remark = run_forking("forking", text), None
    if not verdict(result, "child"):
        refusal = re.search(r"rocr::AMD::GpuAgent::\w+", result.stderr)
        assert refusal and verdict(result, "parent"), result
        assert not launches(result, "always_fail"), result
        remark = f"as written, the child aborts in {refusal[0]}, so this is with the fork first"
        result = run_forking("fork-first", with_fork_first(text))
    expect_pass(result, case)
    assert verdict(result, "parent") and verdict(result, "child"), result
    return remark
