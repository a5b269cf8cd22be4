"""Makes code objects, and compares `wavejit disasm` with llvm-objdump."""

import itertools
import re
import subprocess

import harness
from isa.agreement import same_text

KERNEL = """
.text
.globl {name}
.type {name}, @function
.p2align 8
{name}:
{code}
.rodata
.p2align 6
.amdhsa_kernel {name}
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 8
{settings}
.end_amdhsa_kernel
"""
LINE = re.compile(r"\t(.*?) *// ([0-9A-F]+:(?: [0-9A-F]{8})+)")


def kernel(target, wave_size, name, code):
    settings = ".amdhsa_accum_offset 4" if target in harness.TARGETS.groups["cdna2+"] else ""
    if target.startswith("gfx1"):
        settings = f".amdhsa_wavefront_size32 {int(wave_size == 32)}"
    return KERNEL.format(name=name, code=code, settings=settings)


def assemble(target, wave_size, text, output):
    source = output.with_suffix(".s")
    source.write_text(text)
    machine = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", f"-mattr=+wavefrontsize{wave_size}"]
    harness.execute(["llvm-mc-22", *machine, "-filetype=obj", source, "-o", output]).check()
    return output


def _lines(command):
    """Yields each instruction's text, and its address with its words."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as process:
        yield from (found.groups() for line in process.stdout if (found := LINE.match(line)))
    assert process.returncode == 0, command


def differences(target, wave_size, path):
    """Yields None for each instruction that both read alike, and a complaint for any other."""
    features = f"+wavefrontsize{wave_size}" + ",+real-true16" * (
        target in harness.TARGETS.groups["gfx11+"]
    )
    theirs = _lines(["llvm-objdump-22", "-d", "-z", f"--mattr={features}", path])
    ours = _lines([harness.WAVEJIT, "disasm", path])
    for (our_text, our_words), (text, words) in itertools.zip_longest(
        ours, theirs, fillvalue=("", "")
    ):
        if our_words != words:
            yield f"{target}: {our_words} {our_text}, but LLVM has {words} {text}"
            return  # The two are out of step from here on.
        agrees = same_text(our_text, text)
        yield None if agrees else f"{target}: {words} {our_text}, but LLVM has {text}"
