"""The state that an instruction can read or change."""

import copy
from array import array
from dataclasses import dataclass, field

from .floats import DEFAULT_MODE

LANES = 64
ALL_LANES = (1 << LANES) - 1
DWORD = 0xFFFFFFFF
SGPRS = 32
# Scalars that follow the numbered registers in `Wave.s`.
VCC, EXEC, M0, SCC, MODE = 32, 34, 36, 37, 38
SCALAR_NAMES = [
    *(f"s{index}" for index in range(SGPRS)),
    "vcc_lo",
    "vcc_hi",
    "exec_lo",
    "exec_hi",
    "m0",
    "scc",
    "mode",
]
# Global memory straddles a multiple of 4 GiB, so address arithmetic has to carry.
MEMORY = 0x7F12_FFFF_F000
MEMORY_BYTES = 0x2000


def random_words(rng, count):
    return array("I", rng.randbytes(4 * count))


def random_mask(rng, lanes=LANES):
    """Mostly masks that are hard for an engine that works on groups of lanes."""
    dense, kind, full = rng.getrandbits(lanes), rng.randrange(12), (1 << lanes) - 1
    shapes = [
        0,
        1 << rng.randrange(lanes),
        full >> rng.randrange(lanes),
        full << lanes // 2 & full,
    ]
    shapes += [full ^ 1 << rng.randrange(lanes), dense, dense, dense | rng.getrandbits(lanes)]
    return shapes[kind] if kind < len(shapes) else full


def register_name(bank, first, count=1):
    if bank == "s" and first >= SGPRS:
        return SCALAR_NAMES[first].removesuffix("_lo" if count == 2 else "")
    return f"{bank}{first}" if count == 1 else f"{bank}[{first}:{first + count - 1}]"


@dataclass
class Wave:
    s: array
    # These three hold rows of 64 dwords, of which a wave32 has the first half.
    v: array
    a: array
    private: array
    lds: bytearray
    memory: bytearray
    lanes: int = LANES
    # (bank, register, dwords, lane, test) for results with more than one right value.
    tolerances: list = field(default_factory=list)

    @classmethod
    def random(cls, rng, vgprs=16, agprs=0, private=0, lds=0, memory=False, *, lanes=LANES):
        """`private` counts dwords and `lds` bytes."""
        wave = cls(
            random_words(rng, len(SCALAR_NAMES)),
            *(random_words(rng, rows * LANES) for rows in (vgprs, agprs, private)),
            bytearray(rng.randbytes(lds)),
            bytearray(rng.randbytes(MEMORY_BYTES if memory else 0)),
            lanes,
        )
        wave.exec = random_mask(rng, lanes)
        wave.s[SCC] &= 1
        wave.s[MODE] = DEFAULT_MODE
        return wave

    def copy(self):
        return Wave(*(copy.copy(part) for part in vars(self).values()))

    def scalar(self, first, dwords=1):
        return int.from_bytes(self.s[first : first + dwords], "little")

    def set_scalar(self, first, value, dwords=1):
        for index in range(dwords):
            self.s[first + index] = value >> 32 * index & DWORD

    def mask(self, first):
        return self.scalar(first, self.lanes // 32)

    def set_mask(self, first, bits):
        self.set_scalar(first, bits, self.lanes // 32)

    def get(self, first, lane, dwords=1, bank="v"):
        if bank == "s":
            return self.scalar(first, dwords)
        start = first * LANES + lane
        return int.from_bytes(getattr(self, bank)[start : start + dwords * LANES : LANES], "little")

    def set(self, first, lane, value, dwords=1, bank="v"):
        if bank == "s":
            self.set_scalar(first, value, dwords)
            return
        rows = getattr(self, bank)
        for index in range(dwords):
            rows[(first + index) * LANES + lane] = value >> 32 * index & DWORD

    def fill(self, first, values, dwords=1, bank="v"):
        for lane, value in enumerate(values):
            self.set(first, lane, value, dwords, bank)

    @property
    def exec(self):
        return self.mask(EXEC)

    @exec.setter
    def exec(self, mask):
        self.set_mask(EXEC, mask)

    @property
    def active(self):
        mask = self.exec
        return [lane for lane in range(LANES) if mask >> lane & 1]


@dataclass
class Case:
    """Assembly text, with the state before it and the state that it must leave."""

    text: str
    before: Wave
    after: Wave


def with_known_scalars(case):
    """The same case, in which the lifter sees the sources s4 to s7 as constants."""
    moves = "".join(f"s_mov_b32 s{index}, {case.before.s[index]:#x}\n" for index in range(4, 8))
    return Case(moves + case.text, case.before, case.after)
