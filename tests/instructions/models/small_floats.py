"""Floats of 16 bits and fewer, each as the sorted list of its values. Rounding is a search."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property


@dataclass(frozen=True)
class SmallFloat:
    width: int
    fraction: int
    bias: int
    # As OCP's specifications and HIP's headers give it.
    largest: float
    # What follows the largest number: infinity, NaN, or None where the format saturates.
    beyond: float | None

    @property
    def sign(self):
        return 1 << self.width - 1

    @cached_property
    def values(self):
        """By code, up to the one that would follow the largest."""
        step, values = 2.0 ** (1 - self.bias - self.fraction), [0.0]
        while values[-1] <= self.largest:
            values.append(values[-1] + step)
            if (
                len(values) - 1 >= 2 << self.fraction
                and (len(values) - 1) % (1 << self.fraction) == 0
            ):
                step *= 2
        return values

    @property
    def unsigned_zero(self):
        return self.beyond is not None and len(self.values) > self.sign

    def decode(self, bits):
        bits %= 2 * self.sign
        code, overflow = bits % self.sign, len(self.values) - 1
        if code > overflow or (self.unsigned_zero and bits == self.sign):
            return math.nan
        return math.copysign(self.beyond if code == overflow else self.values[code], code - bits)

    def round(self, size, random):
        code = min(bisect_right(self.values, size), len(self.values) - 1) - 1
        low, high = map(Fraction, self.values[code : code + 2])
        rest = (Fraction(size) - low) / (high - low)
        if random is not None:
            # An f32 has only so many bits to add them to.
            bits = 23 - self.fraction
            return code + (rest + Fraction(random >> 32 - bits, 1 << bits) >= 1)
        return code + (rest > 0.5 or (rest == 0.5 and code % 2))

    def encode(self, number, random=None, saturate=False):
        overflow = len(self.values) - 1
        if saturate and self.width == 8 and math.isinf(number):
            code = overflow - 1
        elif math.isfinite(number):
            code = min(self.round(abs(number), random), overflow - saturate)
        else:
            code = overflow + (math.isnan(number) and self.beyond == math.inf)
        if self.beyond is None:
            code = min(code, overflow - 1)
        negative = math.copysign(1, number) < 0 and (code or not self.unsigned_zero)
        return code | self.sign * bool(negative)


FORMATS = {
    "f16": SmallFloat(16, 10, 15, 65504, math.inf),
    "bf16": SmallFloat(16, 7, 127, 255 * 2.0**120, math.inf),
    "fp8": SmallFloat(8, 3, 7, 448, math.nan),
    "bf8": SmallFloat(8, 2, 15, 57344, math.inf),
    "fp6": SmallFloat(6, 3, 1, 7.5, None),
    "bf6": SmallFloat(6, 2, 3, 28, None),
    "fp4": SmallFloat(4, 1, 1, 6, None),
}
FNUZ = {"fp8": SmallFloat(8, 3, 8, 240, math.nan), "bf8": SmallFloat(8, 2, 16, 57344, math.nan)}


def format_of(target, name):
    return (FORMATS | FNUZ if target.family == "cdna3" else FORMATS)[name]


def pack(items, width):
    return sum(item % (1 << width) << index * width for index, item in enumerate(items))


def unpack(bits, width, count):
    return [bits >> index * width & (1 << width) - 1 for index in range(count)]
