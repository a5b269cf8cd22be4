"""OpenMP's unified shared memory, from clang and from GCC"""

import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import clients
import harness
from conformance import Case

STACKS = ("rocm7",)
# Not on the host; 999 squared; and 100 more than 30 squared, than 11 and than 7.
EXPECTED = "0 998001 1000 111 107\n"


@dataclass(frozen=True)
class Compiler:
    stack: str
    packages: str
    command: str
    gpus: dict  # The target of each GPU that it and its stack know.


COMPILERS = (
    Compiler(
        "debian13",
        "clang-19 clang-tools-19 lld-19 libomp-19-dev",
        """clang-19 --offload-arch={} -Wl,-rpath,/usr/lib/llvm-19/lib
        --rocm-device-lib-path=/usr/lib/llvm-17/lib/clang/17/amdgcn/bitcode""",
        {"gfx90a": "gfx90a", "MI300A": "gfx942"},
    ),
    Compiler(
        "rocm7",
        "gcc-16-offload-amdgcn libgomp-plugin-amdgcn1",
        "gcc-16 -foffload=amdgcn-amdhsa -foffload-options=amdgcn-amdhsa=-march={}",
        {"gfx90a": "gfx90a", "MI300A": "gfx9-4-generic"},
    ),
)


def check(compiler, gpu, timeout):
    stack = compiler.stack
    harness.install(stack, *compiler.packages.split(), rocm=False)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        program, source = Path(folder, "program"), clients.SCRIPTS / "shared_memory.c"
        command = [*compiler.command.format(compiler.gpus[gpu]).split(), "-O2", "-fopenmp", source]
        harness.execute([*command, "-o", program], stack=stack, timeout=timeout).check()
        options, env = ["--gpu", gpu, "--require-kernels"], {"HSA_XNACK": "1"}
        result = harness.run(program, options=options, env=env, stack=stack, timeout=timeout)
    assert result.check().stdout == EXPECTED, result


def cases(_stack, _seed):
    for compiler in COMPILERS:
        for gpu in compiler.gpus:
            yield Case(f"{compiler.command.split()[0]}, {gpu}", partial(check, compiler, gpu))
