"""What LLVM emits for atomics and fences is lifted with the scope and order that it was asked for.

LLVM has the same code for several scopes, so the answer is the widest of those. It is found by
comparing LLVM's outputs, and the table only shows what that comes to.
"""

import functools
import re
import struct
import subprocess

import pytest

from harness import GPUS, ONE_OF_EACH_FAMILY, TARGETS, build_native

SCOPES = ("wavefront", "workgroup", "agent", "system")
P, Q = "ptr addrspace(1) %p", "ptr addrspace(1) %q"
# The code, and how the lines of IR start that answer for it.
OPERATIONS = {
    "load": (f"load atomic i32, {P} SCOPE monotonic, align 4", "LOAD"),
    "store": (f"store atomic i32 %x, {P} SCOPE monotonic, align 4", "STORE"),
    "update": (f"atomicrmw add {P}, i32 %x SCOPE monotonic", "ATOMIC"),
    "release": (f"store i32 %x, {P}\nfence SCOPE release\nstore i32 %x, {Q}", "FENCE release"),
    "acquire": (
        f"load atomic i32, {P} monotonic, align 4\nfence SCOPE acquire\nstore i32 %x, {Q}",
        "FENCE acquire",
    ),
}
OTHERS = {
    "plain": f"%v = load i32, {P}\nstore i32 %v, {Q}",
    "volatile": f"load volatile i32, {P}",
    "nontemporal": f"%v = load <4 x i32>, {P}, !nontemporal !0\nstore <4 x i32> %v, {Q}",
    "lds": "%l = inttoptr i32 %x to ptr addrspace(3)\n"
    "atomicrmw add ptr addrspace(3) %l, i32 1 acq_rel",
}
# For each operation, what the four scopes become: Workgroup, Agent, System, or - for no code.
LIFTED = {
    "gcn5": "WWSS SSSS SSSS --SS --SS",
    "cdna1": "WWSS SSSS SSSS --SS --SS",
    "cdna2": "WWSS SSSS SSSS --AS --AS",
    "cdna3": "WWAS WWAS AAAS --AS --AS",
    "cdna4": "WWAS WWAS AAAS --AS --AS",
    "rdna1": "WWSS SSSS SSSS -SSS -WSS",
    "rdna2": "WWSS SSSS SSSS -SSS -WSS",
    "rdna3": "WSSS SSSS SSSS -SSS -WSS",
    "rdna3_5": "WSSS SSSS SSSS -SSS -WSS",
    "rdna4": "WWAS WWAS WWAS -AAS -WAS",
}


def compile_all(gpu, features):
    """Shaders start and end without the waits of a function."""
    bodies = OTHERS | {
        f"{name}_{scope}": code.replace("SCOPE", f'syncscope("{scope.replace("system", "")}")')
        for name, (code, _) in OPERATIONS.items()
        for scope in SCOPES
    }
    module = "".join(
        f"define amdgpu_cs void @{name}({P}, {Q}, i32 %x) {{\n{body}\nret void\n}}\n"
        for name, body in bodies.items()
    )
    command = ["llc-22", "-mtriple=amdgcn--", f"-mcpu={gpu}", f"-mattr={features}"]
    text = subprocess.check_output(
        [*command, "-show-mc-encoding"], input=module + "!0 = !{i32 1}", text=True, timeout=60
    )
    return {
        name: bytes.fromhex("".join(re.findall(r"[\[,]0x(..)(?=[],])", body)))
        for name, body in re.findall(r"^(\w+):(.*?)^\.Lfunc_end", text, re.S | re.M)
    }


@functools.cache
def lifted(gpu, features=""):
    """Maps each shader to its code, its IR, and its IR on the CPU."""
    codes = compile_all(gpu, features)
    lines = "".join(
        " ".join(f"{word:x}" for (word,) in struct.iter_unpack("<I", code)) + "\n"
        for code in codes.values()
    )
    tool = build_native("isa_lift") / "tests" / "isa" / "isa_lift"
    command = [tool, str(GPUS.index(gpu)), str(TARGETS.chips[gpu].wave_sizes[0])]
    blocks = subprocess.check_output(command, input=lines, text=True, timeout=60).split("---\n")
    assert all(block.endswith("  end\n") for block in blocks[:-1])
    return {
        name: (code, *block.split("\n\n"))
        for (name, code), block in zip(codes.items(), blocks[:-1], strict=True)
    }


def widest(ir, start):
    """The scope's number, or -1."""
    return max(map(SCOPES.index, re.findall(rf"= {start} .*scope=(\w+)", ir)), default=-1)


def scopes_of(shaders, name):
    return [widest(shaders[f"{name}_{scope}"][1], OPERATIONS[name][1]) for scope in SCOPES]


@pytest.mark.parametrize("gpu", ONE_OF_EACH_FAMILY)
def test_the_table(gpu):
    words = ["".join("?WAS-"[i] for i in scopes_of(lifted(gpu), name)) for name in OPERATIONS]
    assert " ".join(words) == LIFTED[TARGETS.chips[gpu].family]


@pytest.mark.parametrize("gpu", ONE_OF_EACH_FAMILY)
def test_the_scope_is_the_widest_that_has_the_same_code(gpu):
    shaders = lifted(gpu)
    for name in OPERATIONS:
        codes = [shaders[f"{name}_{scope}"][0] for scope in SCOPES]
        for code, found in zip(codes, scopes_of(shaders, name), strict=True):
            wanted = max(i for i, other in enumerate(codes) if other == code)
            # A workgroup's order needs no fence. Its release may be the wait of a wider one.
            assert max(found, 1) == max(wanted, 1) or (name == "release" and wanted == 1 < found)


@pytest.mark.parametrize(
    "gpu", [gpu for gpu in ONE_OF_EACH_FAMILY if gpu not in TARGETS.groups["cdna1"]]
)
def test_no_scope_is_narrowed_when_workgroups_are_placed_otherwise(gpu):
    shaders = lifted(gpu, "+tgsplit" if gpu in TARGETS.groups["gfx9"] else "+cumode")
    for name in OPERATIONS:
        least = (-1, -1, 2, 3) if name in ("release", "acquire") else (0, 1, 2, 3)
        assert all(a >= b for a, b in zip(scopes_of(shaders, name), least, strict=True)), name


@pytest.mark.parametrize("gpu", ONE_OF_EACH_FAMILY)
def test_hints_and_lds(gpu):
    ir = {name: lifted(gpu)[name][1] for name in OTHERS}
    assert re.search(r"LOAD .*scope=workgroup\n", ir["plain"])
    assert re.search(r"LOAD .*scope=system explicit\n", ir["volatile"])
    assert re.search(r"LOAD .* nontemporal\n", ir["nontemporal"])
    assert re.search(r"ATOMIC .* lds .*scope=workgroup explicit\n", ir["lds"])


@pytest.mark.parametrize("gpu", ONE_OF_EACH_FAMILY)
def test_the_cpu_keeps_only_wide_cache_control_and_makes_its_own_guesses(gpu):
    shaders = lifted(gpu)
    for name, (_, ir, on_cpu) in shaders.items():
        assert not re.search("coherent|streaming", ir)
        assert " wait\n" not in on_cpu
        assert "FENCE" not in on_cpu or name.endswith(("agent", "system", "lds")), name
    assert " wait\n" in shaders["plain"][1]
    assert "FENCE acquire" in shaders["acquire_agent"][2]
    assert " coherent\n" in shaders["load_agent"][2]
    assert " coherent" not in shaders["plain"][2] + shaders["nontemporal"][2]
