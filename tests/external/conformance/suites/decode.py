"""every instruction in the installed ROCm libraries decodes as llvm-objdump reads it"""

import re
import tempfile
import time
from pathlib import Path

import harness
from conformance import Case
from isa import objdump

STACKS = ("debian13", "rocm7")
ALWAYS = ("librccl1", "libhsa-runtime64-1")
# Of the packages that are installed, these have GPU code.
WITH_CODE = re.compile(
    r"lib(rccl|hsa-runtime64-|miopen|hipblaslt|roc(blas|fft|rand|solver|sparse|alution))\d[\d.-]*"
)
# So many s_nop keep branches from reaching the kernel's label, which LLVM would name.
PADDING = 32768


def files_of(stack, package):
    root = harness.CACHE / "roots" / stack
    names = harness.execute(["dpkg", "-L", package], stack=stack).check().stdout.splitlines()
    paths = [root / name[1:] for name in names if name.startswith("/usr/lib/")]
    return [path for path in paths if path.is_file() and not path.is_symlink()]


def check(stack, package, timeout):
    """Each different encoding is compared once."""
    deadline = time.monotonic() + timeout
    tool = harness.build_native("isa_distinct") / "tests" / "isa" / "isa_distinct"
    with tempfile.TemporaryDirectory() as folder:
        command = [tool, folder, *files_of(stack, package)]
        total = int(harness.execute(command, timeout=timeout).check().stdout)
        assert total, "it has no code for wavejit's targets"
        compared, problems = 0, []
        for words in sorted(Path(folder).glob("*.bin")):
            target, wave_size = words.stem.split("-")
            code = f'.fill {PADDING}, 4, 0xbf800000\n.incbin "{words}"'
            text = objdump.kernel(target, int(wave_size), "all", code)
            path = objdump.assemble(target, wave_size, text, words.with_suffix(".o"))
            for problem in objdump.differences(target, wave_size, path):
                compared += 1
                problems += [problem] if problem else []
            compared -= PADDING
            assert time.monotonic() < deadline, f"timed out after {timeout} s"
    assert not problems, "\n".join([f"{len(problems)} differences", *problems[:30]])
    print(f"{package}: {total} instructions, {compared} different ones")


def cases(stack, _seed):
    harness.install(stack, *ALWAYS)
    listing = ["dpkg-query", "-W", "-f", "${Package}\n"]
    for package in harness.execute(listing, stack=stack).check().stdout.split():
        if WITH_CODE.fullmatch(package):
            yield Case(package, lambda timeout, name=package: check(stack, name, timeout), 1800)
