"""Runs kernels through runner.c, once on each path of the engine that this host has."""

import os
import re
import struct
import subprocess
from dataclasses import dataclass, field
from functools import cache

from harness import BUILD, ENGINES, GPUS, SIMD_PATHS
from instructions.models.floats import DEFAULT_MODE

from . import nans

RUNNER = BUILD / "tests" / "instructions" / "instruction_runner"
LDS_APERTURE = 0x0001_0000_0000_0000
SCRATCH_APERTURE = 0x0002_0000_0000_0000
SHADER_CLOCK_HZ, WALL_CLOCK_HZ = 1_700_000_000, 25_000_000
DESCRIPTOR = 0x7F00_0001_0000
ENTRY = DESCRIPTOR + 256
PACKET, QUEUE, DISPATCH_ID = 0x7F00_0002_0040, 0x7F00_0003_0000, 0x1_2345_6789

# The descriptor's bits that ask for user registers, and how many each takes.
USER_SGPRS = {
    "private_buffer": 4,
    "packet": 2,
    "queue": 2,
    "arguments": 2,
    "dispatch_id": 2,
    "flat_scratch": 2,
    "private_size": 1,
}
WAVE32 = 1 << 10
MANY_LAUNCHES = 50
ON_CARD = os.environ.get("WAVEJIT_BACKEND") == "cuda"
# Where the card's runs say how many launches it took, for `./dev card`.
TALLY = os.environ.get("WAVEJIT_TEST_TALLY")
REPLY = struct.Struct("<2Q7Ii16s160s")


@dataclass(frozen=True)
class Region:
    base: int
    data: bytes
    writable: bool = True


@dataclass
class Launch:
    """The kernel has v0 to v127 and a0 to a127."""

    code: bytes
    regions: list[Region]
    arguments: int = 0
    dispatch_id: int = DISPATCH_ID
    user_sgprs: tuple[str, ...] = ("arguments",)
    grid: tuple[int, int, int] = (64, 1, 1)
    workgroup: tuple[int, int, int] = (64, 1, 1)
    lds_bytes: int = 0
    private_bytes: int = 0
    mode: int = DEFAULT_MODE
    # The first dword of the arguments that follow the user registers, and how many they are.
    preload: tuple[int, int] = (0, 0)
    workgroup_ids: str = "xyz"
    work_item_ids: str = "xyz"
    # Bits to invert in the descriptor, by the name of their word.
    inverted: dict[str, int] = field(default_factory=dict)
    # The widths of the floats that it computes, whose NaNs the card may give other payloads.
    floats: tuple[str, ...] = ()
    # Its results lie in the order in which work-items came, which is not the same on the card.
    is_unordered: bool = False

    def descriptor(self, target):
        resources1 = 256 // 8 - 1 | 12 << 6 | (self.mode & 0xFF) << 12
        resources1 |= (self.mode >> 8 & 1) << 21 | (self.mode >> 9 & 1) << 23
        user_count = sum(USER_SGPRS[name] for name in self.user_sgprs) + self.preload[1]
        resources2 = bool(self.private_bytes) | user_count << 1
        resources2 |= sum(128 << "xyz".index(axis) for axis in self.workgroup_ids)
        resources2 |= len(self.work_item_ids) - 1 << 11
        properties = sum(1 << bit for bit, name in enumerate(USER_SGPRS) if name in self.user_sgprs)
        properties |= WAVE32 * (target.lanes == 32)
        sizes = self.lds_bytes, self.private_bytes
        words = {
            "entry": ENTRY - DESCRIPTOR,
            "rsrc3": (128 // 4 - 1) * target.unified_registers,
            "rsrc1": resources1,
            "rsrc2": resources2,
        }
        return struct.pack(
            "<2I8xq20x3I2H4x",
            *sizes,
            *(value ^ self.inverted.get(name, 0) for name, value in words.items()),
            properties,
            self.preload[0] << 7 | self.preload[1],
        )

    def request(self, target):
        regions = [
            Region(
                DESCRIPTOR, self.descriptor(target).ljust(ENTRY - DESCRIPTOR) + self.code, False
            ),
            *self.regions,
        ]
        addresses = DESCRIPTOR, self.arguments, PACKET, QUEUE, self.dispatch_id
        shape = *self.grid, *self.workgroup, self.lds_bytes, self.private_bytes
        return struct.pack("<5Q8IQ", *addresses, *shape, len(regions)) + b"".join(
            struct.pack("<3Q", region.base, len(region.data), region.writable) + region.data
            for region in regions
        )


@dataclass
class Outcome:
    # "done", "endless", "refused", "crashed", "paths differ", or the kind of a fault.
    status: str
    detail: str = ""
    pc: int = 0
    address: int = 0
    write: bool = False
    workgroup: tuple = ()
    wave: int = 0
    lane: int = 0
    interrupts: int = 0
    last_payload: int = 0
    # The writable regions, by base.
    memory: dict = field(default_factory=dict, repr=False)


@cache
def paths():
    """The environment that selects each way to run. The caller's own may narrow the choice."""
    if ON_CARD:
        interpreter = ENGINES["interpreter"]
        return [interpreter | {"WAVEJIT_BACKEND": name} for name in ("cpu", "cuda")]
    compiler = {"WAVEJIT_COMPILER": str(BUILD / "libexec" / "wavejit-compiler")}
    every = [
        *({"WAVEJIT_SIMD": kind, "WAVEJIT_ENGINE": "interpreter"} for kind in SIMD_PATHS),
        *({"WAVEJIT_SIMD": kind, **ENGINES["quick"]} for kind in SIMD_PATHS[1:][-1:]),
        *({"WAVEJIT_SIMD": kind, "WAVEJIT_ENGINE": "jit", **compiler} for kind in SIMD_PATHS[1:]),
    ]
    chosen = {name: os.environ.get(name) for name in ("WAVEJIT_SIMD", "WAVEJIT_ENGINE")}
    return [path for path in every if all(chosen[name] in (None, path[name]) for name in chosen)]


def dumping_path(folder):
    """The widest compiled code, with its listings written to the folder."""
    return paths()[-1] | {"WAVEJIT_ENGINE": "jit", "WAVEJIT_DUMP": str(folder)}


def read_outcomes(launches, output):
    position = 0
    for launch in launches:
        written = [region for region in launch.regions if region.writable]
        if position + REPLY.size + sum(len(region.data) for region in written) > len(output):
            return
        pc, address, interrupts, payload, write, *workgroup, wave, lane, status, detail = (
            REPLY.unpack_from(output, position)
        )
        position += REPLY.size
        texts = (text.rstrip(b"\0").decode() for text in (status, detail))
        outcome = Outcome(
            *texts, pc, address, bool(write), tuple(workgroup), wave, lane, interrupts, payload
        )
        for region in written:
            outcome.memory[region.base] = output[position : position + len(region.data)]
            position += len(region.data)
        yield outcome


def run_on(path, target, launches, messages=None, runner=RUNNER):
    """A launch that kills the runner is reported, and the rest go on in a new one."""
    setup = struct.pack(
        "<5Q",
        GPUS.index(target.name),
        LDS_APERTURE,
        SCRATCH_APERTURE,
        SHADER_CLOCK_HZ,
        WALL_CLOCK_HZ,
    )
    requests, outcomes = [launch.request(target) for launch in launches], []
    while len(outcomes) < len(launches):
        start = len(outcomes)
        data = b"".join([setup, *requests[start:]])
        ran = subprocess.run(
            [runner],
            input=data,
            env=os.environ | path,
            capture_output=True,
            timeout=600,
            check=False,
        )
        outcomes += read_outcomes(launches[start:], ran.stdout)
        if messages is not None:
            messages += ran.stderr.decode().splitlines()
        if TALLY:
            with open(TALLY, "ab") as tally:
                tally.writelines(re.findall(rb".* on the CPU.*\n", ran.stderr))
        report = f"{path}: status {ran.returncode}: {ran.stderr.decode()[-1000:]}"
        if len(outcomes) < len(launches):
            outcomes.append(Outcome("crashed", report))
        else:
            assert ran.returncode == 0, report
    return outcomes


def difference(first, other):
    for base, data in first.memory.items():
        for start in range(0, len(data), 4):
            a, b = (
                outcome.memory.get(base, data)[start : start + 4][::-1].hex()
                for outcome in (first, other)
            )
            if a != b:
                return f"{base + start:#x} holds {b}, not {a}"
    return f"{other}, not {first}"


def share_of(path, count):
    """LLVM is slow, so its kinds of code share a long list of launches."""
    compiling = [other for other in paths()[1:] if "WAVEJIT_COMPILER" in other]
    if path not in compiling or count < MANY_LAUNCHES:
        return range(count)
    return range(compiling.index(path), count, len(compiling))


def allow_for_card(launch, interpreted, on_card):
    """What other lanes had stored before a fault is not defined."""
    if on_card.status != "done":
        on_card.memory = interpreted.memory
    elif launch.is_unordered:
        interpreted.memory = on_card.memory  # The test judges it.
    for base, data in on_card.memory.items():
        on_card.memory[base] = nans.with_payloads_of(interpreted.memory[base], data, launch.floats)


def run(target, launches):
    """One outcome for each launch. All paths must give the same bits."""
    first = run_on(paths()[0], target, launches)
    for path in paths()[1:]:
        share = share_of(path, len(launches))
        outcomes = run_on(path, target, [launches[index] for index in share])
        for index, other in zip(share, outcomes, strict=True):
            if ON_CARD:
                allow_for_card(launches[index], first[index], other)
            if other != first[index] and first[index].status not in ("crashed", "paths differ"):
                first[index] = Outcome(
                    "paths differ", f"with {path}, {difference(first[index], other)}"
                )
    return first
