"""IEEE arithmetic under a wave's MODE register. MPFR does all the rounding."""

import math
import struct
from dataclasses import dataclass

import gmpy2

ROUNDINGS = (gmpy2.RoundToNearest, gmpy2.RoundUp, gmpy2.RoundDown, gmpy2.RoundToZero)
NEAREST, UP, DOWN, TOWARD_ZERO = range(4)
# Enough bits that rounding here and again to a double equals rounding once.
WIDE = [gmpy2.context(precision=2400, round=rounding) for rounding in ROUNDINGS]
EXACT = WIDE[NEAREST]

ROUND_FIELDS = 0x00F
DENORMAL_FIELDS = 0x0F0
DX10_CLAMP = 0x100
IEEE = 0x200
DEFAULT_MODE = DENORMAL_FIELDS | DX10_CLAMP | IEEE


class Format:
    def __init__(self, width, fraction, code):
        self.width = width
        self.fraction = fraction
        self.layout = struct.Struct("<" + code)
        self.sign = 1 << width - 1
        self.mask = (1 << width) - 1
        self.smallest_normal = 1 << fraction
        self.infinity = self.sign - self.smallest_normal
        self.quiet = 1 << fraction - 1
        self.bias = self.infinity >> fraction + 1
        # Where its half of the rounding and denormal fields lies.
        self.mode_shift = 0 if width == 32 else 2
        self.contexts = [gmpy2.ieee(width) for _ in ROUNDINGS]
        for context, rounding in zip(self.contexts, ROUNDINGS, strict=True):
            context.round = rounding

    def encode(self, number):
        return int.from_bytes(self.layout.pack(number), "little")

    def decode(self, bits):
        return self.layout.unpack(bits.to_bytes(self.width // 8, "little"))[0]

    def round(self, exact, rounding):
        return self.encode(float(self.contexts[rounding].plus(exact)))

    def flush(self, bits):
        return bits if bits & self.infinity else bits & self.sign


F16, F32, F64 = Format(16, 10, "e"), Format(32, 23, "f"), Format(64, 52, "d")
FORMATS = {16: F16, 32: F32, 64: F64}


@dataclass
class Unit:
    """The settings that arithmetic runs under.

    Where the sources allow two answers, `either` picks the one that `second` names and notes the
    fact, so that the caller can evaluate again for the other.
    """

    mode: int = DEFAULT_MODE
    saturate: bool = False
    second: bool = False
    undecided: bool = False
    # Anything between the two answers is right too.
    interval: bool = False

    def reset(self, mode, saturate=False, second=False):
        self.mode, self.saturate, self.second = mode, saturate, second
        self.undecided = self.interval = False

    def either(self, first, second):
        self.undecided = True
        return second if self.second else first

    def rounding(self, fmt):
        return self.mode >> fmt.mode_shift & 3

    def flushes_inputs(self, fmt):
        return not self.mode >> fmt.mode_shift & 0x10

    def flushes_outputs(self, fmt):
        return not self.mode >> fmt.mode_shift & 0x20


unit = Unit()


class Float:
    __slots__ = ("bits", "fmt", "value")

    def __init__(self, fmt, bits):
        self.fmt = fmt
        self.bits = bits
        self.value = fmt.decode(bits)

    @property
    def negative(self):
        return self.bits >= self.fmt.sign

    @property
    def exponent(self):
        return (self.bits & self.fmt.infinity) >> self.fmt.fraction

    @property
    def nan(self):
        return math.isnan(self.value)

    @property
    def signalling(self):
        return self.nan and not self.bits & self.fmt.quiet

    def __neg__(self):
        return Float(self.fmt, self.bits ^ self.fmt.sign)

    def __pos__(self):
        return self

    def __abs__(self):
        return Float(self.fmt, self.bits & ~self.fmt.sign)

    def __add__(self, other):
        return operate("add", self, other)

    def __sub__(self, other):
        return operate("sub", self, other)

    def __mul__(self, other):
        return operate("mul", self, other)

    def __eq__(self, other):
        return self.value == other.value

    def __hash__(self):
        return hash(self.value)

    def __lt__(self, other):
        return self.value < other.value

    def __le__(self, other):
        return self.value <= other.value


def constant(fmt, number):
    return Float(fmt, fmt.encode(number))


def operand(fmt, bits):
    """A register's bits, as an instruction reads them."""
    bits &= fmt.mask
    return Float(fmt, fmt.flush(bits) if unit.flushes_inputs(fmt) else bits)


def result(fmt, exact, rounding=None):
    """An exact value, as an instruction writes it."""
    if gmpy2.is_nan(exact):
        return Float(fmt, fmt.infinity | fmt.quiet)
    bits = fmt.round(exact, unit.rounding(fmt) if rounding is None else rounding)
    if unit.flushes_outputs(fmt):
        if bits & ~fmt.sign == fmt.smallest_normal:
            # No source says whether a result counts as tiny before or after rounding.
            bits = unit.either(bits, fmt.round(exact, TOWARD_ZERO))
        bits = fmt.flush(bits)
    return Float(fmt, bits)


def real(number):
    return gmpy2.mpfr(number, 128)


def scaled(exact, power):
    """Times a power of two. Powers beyond the reach of every format are all alike."""
    return EXACT.mul(exact, EXACT.exp2(max(-5000, min(power, 5000))))


def operate(name, *operands):
    fmt = operands[0].fmt
    return result(fmt, getattr(WIDE[unit.rounding(fmt)], name)(*(real(x.value) for x in operands)))


def resize(x, fmt):
    """The same value in another format. A signalling NaN stays one."""
    if x.fmt is fmt:
        return x
    if not x.nan:
        return constant(fmt, x.value)
    return Float(fmt, x.negative * fmt.sign | fmt.infinity | (1 if x.signalling else fmt.quiet))


def approximate(fmt, exact, ulps):
    """One end of the range of values within an error bound of `exact`."""
    if not gmpy2.is_regular(exact):
        return result(fmt, exact)
    if unit.rounding(fmt) != NEAREST:
        ulps = max(ulps, 1)
    exponent = max(gmpy2.get_exp(exact) - 1, 1 - fmt.bias)
    error = scaled(real(ulps), exponent - fmt.fraction)
    low = fmt.decode(fmt.round(EXACT.sub(exact, error), UP))
    high = fmt.decode(fmt.round(EXACT.add(exact, error), DOWN))
    rounded = fmt.decode(fmt.round(exact, unit.rounding(fmt)))
    nearest = fmt.decode(fmt.round(exact, NEAREST))
    if any(map(math.isinf, (rounded, nearest, low, high))):
        low, high = sorted((rounded, nearest))
    unit.interval = True
    return result(fmt, real(unit.either(low, high)))


def agrees(fmt, actual, first, second, interval):
    """Whether bits are one of two right answers. Which NaN an instruction gives is left open."""
    if actual in (first, second):
        return True
    got, *wanted = (Float(fmt, bits) for bits in (actual, first, second))
    if got.nan:
        return any(x.signalling or (x.nan and not got.signalling) for x in wanted)
    return interval and min(wanted) <= got <= max(wanted) and (min(wanted) < max(wanted))
