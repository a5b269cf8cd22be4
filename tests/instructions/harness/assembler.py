"""llvm-mc, called once for many pieces of code."""

import re
import subprocess

from . import dialect

LLVM_MC = "llvm-mc-22"
LLVM_OBJCOPY = "llvm-objcopy-22"
ERROR = re.compile(rb"^<stdin>:(\d+):\d+: error", re.MULTILINE)


def run(target, source, output):
    command = [LLVM_MC, "-triple=amdgcn-amd-amdhsa", f"-mcpu={target.name}", f"-filetype={output}"]
    if target.generation > 9:
        command.append(
            f"-mattr=+wavefrontsize{target.lanes}" + ",+real-true16" * (target.generation > 10)
        )
    source = dialect.translate(target, source)
    return subprocess.run(
        command, input=source.encode(), capture_output=True, timeout=300, check=False
    )


def accepted(target, lines):
    """Those of the lines that are instructions of the target."""
    errors = run(target, "\n".join(lines) + "\n", "null").stderr
    refused = {int(number) - 1 for number in ERROR.findall(errors)}
    return {line for index, line in enumerate(lines) if index not in refused}


def assemble(target, pieces):
    """The machine code of each piece. Pieces may use numbered labels."""
    source = "".join(
        f".long .Lend{index} - .Lstart{index}\n.Lstart{index}:\n{piece}\n.Lend{index}:\n"
        for index, piece in enumerate(pieces)
    )
    assembled = run(target, source, "obj")
    assert assembled.returncode == 0, assembled.stderr.decode()[:6000]
    command = [LLVM_OBJCOPY, "-O", "binary", "--only-section=.text", "-", "-"]
    text = subprocess.run(
        command, input=assembled.stdout, capture_output=True, timeout=300, check=True
    ).stdout
    codes, position = [], 0
    for _ in pieces:
        end = position + 4 + int.from_bytes(text[position : position + 4], "little")
        codes.append(text[position + 4 : end])
        position = end
    return codes
