"""The hardware's sums of narrow products, as docs/numerics.md states them, in whole numbers."""

import math
from dataclasses import dataclass
from fractions import Fraction

from .floats import F32
from .small_floats import FORMATS

KEPT = 24
NOTHING = -400  # The exponent of a zero.
INVALID = 0xFFC00000


@dataclass(frozen=True)
class Types:
    """The least exponents of A and B, their width, and the name of the sum's format."""

    least_a: int
    least_b: int
    width: int
    total: str = "f32"
    saturates: bool = False  # FP16_OVFL.


def exponent(x, least):
    return max(math.frexp(x)[1] - 1, least) if x else NOTHING


def cut(x, power, way=math.floor):
    return way(Fraction(x) / Fraction(2) ** power) * Fraction(2) ** power


def nearest(x, fraction=23, least=-126, most=127):
    """As a float, from any rational."""
    if not x:
        return 0.0
    power = exponent(float(cut(x, exponent(float(x), NOTHING) - 50, math.trunc)), least)
    rounded = float(cut(x, power - fraction, round))
    return math.copysign(math.inf if abs(rounded) >= 2.0 ** (most + 1) else rounded, x)


def flushed(x, least=-126):
    return math.copysign(0.0, x) if 0 < abs(x) < 2.0**least else x


def terms_of(pairs, types):
    return [
        (a * b, exponent(a, types.least_a) + exponent(b, types.least_b) if a * b else NOTHING)
        for a, b in pairs
    ]


def aligned(terms, way):
    top = max(power for _, power in terms)
    return sum(cut(x, top - KEPT, way) for x, _ in terms), top


def cdna1(pairs, c, _types):
    return nearest(sum(Fraction(a * b) for a, b in pairs) + Fraction(c))


def cdna2(pairs, c, _types):
    def rounded(x):
        return flushed(nearest(x) if x and math.isfinite(x) else x)

    terms = [rounded(a * b) for a, b in pairs]
    while len(terms) > 1:
        terms = [rounded(x + y) for x, y in zip(terms[::2], terms[1::2], strict=True)]
    return rounded(c + terms[0])


def cdna3(pairs, c, types):
    terms, c_power = terms_of(pairs, types), max(exponent(c, -126), -126)
    if types.width == 8:
        dot, power = aligned([aligned(terms[n::2], math.trunc) for n in (0, 1)], math.floor)
    else:
        dot, power = aligned(terms, math.trunc)
    top = max(power, c_power)
    if types.width == 8 and c_power < top - 25:
        c = 0
    total = cut(dot, top - 32) + cut(c, top - KEPT)
    return nearest(cut(total, max(exponent(float(total), -126), -126) - 31))


def in_format(x, types):
    if types.total == "f16":
        return nearest(max(-65504, min(x, 65504)) if types.saturates else x, 10, -14, 15)
    return nearest(x) if types.total == "f32" else F32.decode(F32.encode(nearest(x)) >> 16 << 16)


def least_of_sum(types):
    return -14 if types.total == "f16" else -126


def rdna3(pairs, c, types):
    terms, sign = terms_of(pairs, types), int(math.copysign(1, c))
    top = max(exponent(c, least_of_sum(types)) - 2, *(power for _, power in terms))
    unit = Fraction(2) ** (top - KEPT)
    total = int(Fraction(abs(c)) / unit)
    for x, _ in terms:
        size = int(Fraction(abs(x)) / unit)
        total += size if math.copysign(1, x) == sign else ~size
    if abs(nearest(total * unit, least=NOTHING)) < 2.0**-126:
        return 0.0
    return in_format(sign * total * unit, types) + 0.0


def rdna4(pairs, c, types):
    terms, count = terms_of(pairs, types), 32 // types.width
    parts = [aligned(terms[n : n + count], math.floor) for n in range(0, len(terms), count)]
    c_power = exponent(c, least_of_sum(types))
    top = max(c_power - 2, *(power for _, power in parts))
    total = cut(c, top - KEPT) if top - c_power < 25 else 0
    return in_format(total + sum(cut(x, top - KEPT) for x, _ in parts), types)


def radeon_nan(pairs, c, types):
    """The bits of an f32, or None where the sum keeps those of its own NaN."""
    from_factor = INVALID | 0xA3D << 23 - {"f32": 23, "f16": 10, "bf16": 7}[types.total] & 0x7FFFFF
    if any(math.isnan(x) for pair in pairs for x in pair):
        return from_factor
    if math.isnan(sum(a * b for a, b in pairs) + (0 if math.isnan(c) else c)):
        return from_factor if types.width == 8 else INVALID
    return None


def step(family, pairs, c, types):
    products = [a * b for a, b in pairs]
    if family == "cdna3":
        products = [x * math.inf if abs(x) >= 2.0**128 else x for x in products]
    if family != "cdna2" and not math.isfinite(sum(products) + c):
        return sum(products) + c
    models = {"cdna1": cdna1, "cdna2": cdna2, "cdna3": cdna3, "rdna3": rdna3, "rdna4": rdna4}
    return models[family](pairs, c, types)


def add_products(family, pairs, c_bits, types, in_lane):
    """The bits of the sum, given those of C as an f32. A lane holds `in_lane` elements of A."""
    c, in_dword = F32.decode(c_bits), 32 // types.width
    count = {"cdna3": 4 * in_dword, "rdna3": in_dword, "rdna4": 2 * in_dword}.get(family, in_lane)
    if family == "cdna2":
        pairs = [[flushed(x, types.least_a) + 0.0 for x in pair] for pair in pairs]
        c = flushed(c) + 0.0
    if family == "rdna3":
        pairs, c = [[flushed(x) for x in pair] for pair in pairs], flushed(c)
    for first in range(0, len(pairs), count):
        some = pairs[first : first + count]
        if family.startswith("rdna"):
            c_bits = radeon_nan(some, c, types) or c_bits | 1 << 22
        c = step(family, some, c, types)
    if not math.isnan(c):
        return F32.encode(c) if types.total == "f32" else FORMATS[types.total].encode(c)
    bits = c_bits if family.startswith("rdna") else INVALID
    half = bits >> 16 & 0x8000 | 0x7C00 | bits >> 13 & 0x3FF
    return {"f32": bits, "bf16": bits >> 16, "f16": half}[types.total]
