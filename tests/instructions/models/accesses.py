"""What loads, stores and atomics do with their data, whichever memory they reach."""

import re
from dataclasses import dataclass

from . import floats, values
from .floats import DEFAULT_MODE, F16, F32, FORMATS, Float
from .primitives import insert, nearest_bf16, signed
from .wave import DWORD, LANES, register_name

ADDRESS, DATA, RESULT = 0, 4, 12
SIZES = {
    "byte": 1,
    "short": 2,
    "dword": 4,
    **{f"dwordx{count}": 4 * count for count in (2, 3, 4, 8, 16)},
}


def float_add(fmt, a, b):
    floats.unit.reset(DEFAULT_MODE)
    return (Float(fmt, a) + Float(fmt, b)).bits


def float_choice(choose):
    return lambda old, data, _, width: choose(old, data, key=FORMATS[width].decode)


def signed_choice(choose):
    return lambda old, data, _, width: choose(old, data, key=lambda bits: signed(bits, width))


# The new value, from the old one, two data operands and the width.
ATOMICS = {
    "swap": lambda old, data, *_: data,
    "cmpswap": lambda old, data, compare, _: data if old == compare else old,
    "add": lambda old, data, *_: old + data,
    "sub": lambda old, data, *_: old - data,
    "rsub": lambda old, data, *_: data - old,
    "smin": signed_choice(min),
    "smax": signed_choice(max),
    "umin": lambda old, data, *_: min(old, data),
    "umax": lambda old, data, *_: max(old, data),
    "and": lambda old, data, *_: old & data,
    "or": lambda old, data, *_: old | data,
    "xor": lambda old, data, *_: old ^ data,
    "inc": lambda old, data, *_: 0 if old >= data else old + 1,
    "dec": lambda old, data, *_: data if old == 0 or old > data else old - 1,
    "csub": lambda old, data, *_: max(old - data, 0),
    "cond_sub": lambda old, data, *_: old - data if old >= data else old,
    "mskor": lambda old, mask, data, _: old & ~mask | data,
    "cmpst": lambda old, compare, data, _: data if old == compare else old,
    "wrap": lambda old, data, other, _: old - data if old >= data else old + other,
    "condxchg32": lambda old, data, *_: sum(
        (data & 0x7FFFFFFF << low) if data >> low + 31 & 1 else (old & 0xFFFFFFFF << low)
        for low in (0, 32)
    ),
    "fadd": lambda old, data, _, width: float_add(FORMATS[width], old, data),
    "fmin": float_choice(min),
    "fmax": float_choice(max),
    "fcmpst": lambda old, compare, data, width: data
    if Float(FORMATS[width], old) == Float(FORMATS[width], compare)
    else old,
    "fcmpswap": lambda old, data, compare, width: ATOMICS["fcmpst"](old, compare, data, width),
    "fpk_add_bf16": lambda old, data, *_: sum(
        nearest_bf16(float_add(F32, old >> low << 16 & DWORD, data >> low << 16 & DWORD)) << low
        for low in (0, 16)
    ),
    "fpk_add": lambda old, data, *_: sum(
        float_add(F16, old >> low & 0xFFFF, data >> low & 0xFFFF) << low for low in (0, 16)
    ),
}
# Those whose outcome in memory does not depend on the order of the lanes.
COMMUTATIVE = {"add", "sub", "smin", "smax", "umin", "umax", "and", "or", "xor", "fmin", "fmax"}


@dataclass(frozen=True)
class Access:
    action: str  # "load", "store" or a key of ATOMICS.
    size: int
    signed: bool = False
    # The first bit of the half register that is read or written.
    half: int | None = None

    @classmethod
    def parse(cls, mnemonic):
        """From the name of a flat, global, scratch, buffer or scalar instruction."""
        if match := re.search(
            r"_(load|store)_([us]?)(byte|short|dword(?:x\d+)?)(_d16)?(_hi)?$", mnemonic
        ):
            return cls(
                match[1], SIZES[match[3]], match[2] == "s", match[4] and (16 if match[5] else 0)
            )
        if match := re.search(r"_load_([biu])(\d+)$", mnemonic):
            return cls("load", int(match[2]) // 8, match[1] == "i")
        if mnemonic.endswith("_bf16"):
            return cls("fpk_add_bf16", 4)
        name, width, pair = re.search(r"_atomic_(\w+?)(?:_f(\d+)|_u32)?(_x2)?$", mnemonic).groups()
        return cls("f" + name if width else name, 8 if pair or width == "64" else 4)

    @property
    def atomic(self):
        return self.action in ATOMICS

    @property
    def dwords(self):
        return (self.size + 3) // 4

    @property
    def data_dwords(self):
        return self.dwords * (2 if self.action.endswith("cmpswap") else 1)

    def loaded(self, target, old, bits):
        """The destination's new value."""
        bits = signed(bits, 8 * self.size) if self.signed else bits
        return (
            bits
            if self.half is None
            else insert(0 if target.d16_clears else old, self.half, 16, bits)
        )

    def stored(self, old, data):
        """Memory's new value. `data` holds an atomic's second operand above its first."""
        width = 8 * self.size
        mask = (1 << width) - 1
        if not self.atomic:
            return data >> (self.half or 0) & mask
        return ATOMICS[self.action](old, data & mask, data >> width & mask, width) & mask

    def sample(self, rng):
        """An atomic's operand. Floats are normal, since the memories differ on the others."""
        if self.action == "fpk_add_bf16":
            return (
                F32.encode(rng.uniform(1, 99)) >> 16 | F32.encode(-rng.uniform(1, 99)) >> 16 << 16
            )
        if self.action == "fpk_add":
            return F16.encode(rng.uniform(1, 99)) | F16.encode(-rng.uniform(1, 99)) << 16
        if self.action.startswith("f"):
            return FORMATS[8 * self.size].encode(rng.uniform(-99, 99))
        return values.random_element(rng, "u", 8 * self.size)

    def operands(self, rng, old):
        """Both operands of an atomic, each of which often equals the value in memory."""
        first, second = (old if rng.random() < 0.3 else self.sample(rng) for _ in range(2))
        return first | second << 8 * self.size


class Bytes:
    """Bytes of one memory. A place of None is out of range: it reads 0 and ignores writes."""

    def __init__(self, part, places):
        self.part, self.places = part, places

    @classmethod
    def span(cls, part, start, size):
        return cls(part, range(start, start + size))

    @classmethod
    def private(cls, lane, start, size):
        return cls(
            "private",
            [(byte // 4 * LANES + lane) * 4 + byte % 4 for byte in range(start, start + size)],
        )

    def read(self, wave):
        space = memoryview(getattr(wave, self.part)).cast("B")
        return int.from_bytes(
            bytes(0 if place is None else space[place] for place in self.places), "little"
        )

    def write(self, wave, value):
        space = memoryview(getattr(wave, self.part)).cast("B")
        for index, place in enumerate(self.places):
            if place is not None:
                assert place >= 0
                space[place] = value >> 8 * index & 0xFF


@dataclass
class Transfer:
    """An access by every active lane, and the registers that it uses."""

    access: Access
    returns: bool
    bank: str
    result: int

    @classmethod
    def random(cls, target, rng, access):
        returns = access.action == "load" or (access.atomic and rng.random() < 0.6)
        # Before gfx12, this one always returns a value.
        returns |= access.action == "csub" and target.generation < 12
        # gfx908's floating sums never do, except in LDS, whose models decide for themselves.
        returns &= not (target.family == "cdna1" and access.action in ("fadd", "fpk_add"))
        bank = rng.choice(target.memory_banks)
        if returns and access.action in ("fadd", "fpk_add") and target.family != "cdna2":
            bank = "v"  # llvm-mc refuses accumulation registers for some of them.
        return cls(access, returns, bank, ADDRESS if bank == "v" and rng.random() < 0.3 else RESULT)

    @property
    def may_collide(self):
        """Whether lanes can share an address and leave only one right answer."""
        return self.access.action == "load" or (
            self.access.action in COMMUTATIVE and not self.returns
        )

    @property
    def result_text(self):
        return register_name(self.bank, self.result, self.access.dwords)

    @property
    def data_text(self):
        return register_name(self.bank, DATA, self.access.data_dwords)

    def run(self, target, rng, wave, locations):
        """Gives atomics their operands, and returns the wave afterwards. `locations` is by lane."""
        access = self.access
        for lane in wave.active if access.atomic else ():
            old = access.sample(rng)
            locations[lane].write(wave, old)
            wave.set(DATA, lane, access.operands(rng, old), 2 * access.dwords, self.bank)
        after = wave.copy()
        for lane in wave.active:
            old = locations[lane].read(after)
            if access.action != "load":
                locations[lane].write(after, access.stored(old, wave.get(DATA, lane, 4, self.bank)))
            if self.returns:
                value = access.loaded(target, wave.get(self.result, lane, 1, self.bank), old)
                after.set(self.result, lane, value, access.dwords, self.bank)
        return after


def slots(rng, count, may_collide):
    """A slot below `count` for each lane, in the patterns that engines treat specially."""
    stride = rng.randint(1, count // LANES)
    start = rng.randint(0, count - stride * LANES)
    run = [start + stride * lane for lane in range(LANES)]
    dense = [start + lane for lane in range(LANES)]
    nearly, lane = list(dense), rng.randrange(1, LANES - 2)
    nearly[lane], nearly[lane + 1] = nearly[lane + 1], nearly[lane]
    patterns = [dense, dense, run, run[::-1], nearly, rng.sample(range(count), LANES)]
    patterns.append(
        dense[:16] + rng.sample(sorted(set(range(count)) - set(dense[:16])), LANES - 16)
    )
    if may_collide:
        patterns += [
            [start] * LANES,
            [start + lane % 16 for lane in range(LANES)],
            rng.choices(dense[:5], k=LANES),
        ]
    return rng.choice(patterns)


def fill_active(wave, register, column, dwords=1):
    """Inactive lanes keep their noise, which faults if it is used as an address."""
    for lane in wave.active:
        wave.set(register, lane, column[lane], dwords)
