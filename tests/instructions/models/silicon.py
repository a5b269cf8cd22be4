"""Cases for --numerics silicon, in which every bit counts."""

import math
import re
from dataclasses import dataclass

from . import matrix, summations, tiles
from .floats import F32
from .primitives import insert
from .small_conversions import FP16_OVERFLOW
from .small_floats import pack
from .summations import Types
from .wave import Case, Wave

# The instructions that have a model, by family.
MODELLED = {
    "cdna1": r"v_mfma_f32_.*f16",
    "cdna2": r"v_mfma_f32_.*f16(_1k)?",
    "cdna3": r"v_mfma_f32_.*(f16(_1k)?|xf32|[fb][pf]8)",
    "rdna3": r"v_(wmma_b?f\d+|dot2c?_f\d+)_.*",
    "rdna4": r"v_(s?wmmac?_b?f\d+|dot[24]_f\d+)_.*",
}


def family_of(target):
    return "rdna3" if target.generation == 11 else target.family


@dataclass(frozen=True)
class Spread:
    """Draws factors with exponents in a range, and sums with those of their products."""

    low: int
    high: int
    zeros: float = 0.05
    specials: float = 0
    bits: int = 24

    def __call__(self, rng, element):
        sign, scale = rng.choice((1, -1)), 2 if element.width == 32 else 1
        if rng.random() < self.specials:
            return element.encode(rng.choice((math.inf, -math.inf, math.nan)))
        if rng.random() < self.zeros:
            return element.encode(sign * 0.0)
        power = min(rng.randint(scale * self.low, scale * self.high), 126)
        size = math.ldexp(1 + rng.getrandbits(self.bits) / 2**self.bits, power)
        if getattr(element, "kind", None) == "f" and element.width == 16:
            size = min(size, 65504)
        bits = element.encode(sign * size)
        return bits if math.isfinite(element.decode(bits)) else element.encode(sign)


SPREADS = (
    Spread(-2, 2),
    Spread(-12, 7),
    Spread(-26, 15, zeros=0.5),
    Spread(-13, 13, zeros=0.3, bits=1),  # Cancels, and makes ties.
    Spread(-4, 4, specials=0.02),
    Spread(-76, -60, zeros=0.3),
    Spread(60, 66, zeros=0.5),
    Spread(-135, 127, zeros=0.6),
)


def least_exponent(target, name):
    return -126 if name == "xf32" else 1 - tiles.element_named(target, name).bias


def types_of(target, names, total="f32", saturates=False):
    width = tiles.element_named(target, names[0]).width
    return Types(*(least_exponent(target, name) for name in names), width, total, saturates)


def as_f32(element, bits):
    """A NaN keeps its payload."""
    if element.width == 32 or element.fraction == 7:
        return bits << 32 - element.width
    if math.isnan(element.decode(bits)):
        return bits >> 15 << 31 | 0xFF << 23 | (bits & 0x3FF) << 13
    return F32.encode(element.decode(bits))


def with_mode(types, text):
    return f"s_setreg_imm32_b32 {FP16_OVERFLOW}, 1\n" * types.saturates + text


class Product(tiles.Product):
    def __init__(self, target, mnemonic, rng, spread, add_products):
        super().__init__(target, mnemonic, rng, spread)
        self.add_products = add_products
        total = tiles.NAME.fullmatch(mnemonic)[3]
        self.types = types_of(target, self.names, total, total == "f16" and rng.random() < 0.5)

    def text(self, operands):
        return with_mode(self.types, super().text(operands))

    def add(self, pairs, bits):
        cleared, flipped = self.signs_of_sum()
        c = as_f32(self.total, bits) & ~(cleared << 31) ^ flipped << 31
        return self.add_products(family_of(self.target), pairs, c, self.types, None), None


def block_case(target, mnemonic, rng, spread, add_products):
    shape = matrix.Shape(mnemonic)
    types = types_of(target, [f"{shape.input.kind}16"] * 2)

    def judge(_shape, pairs, addend, *_):
        return add_products(family_of(target), pairs, F32.encode(addend), types, shape.run), 0

    case = matrix.make_case(target, mnemonic, rng, shape, spread, judge)
    case.after.tolerances.clear()
    return case


def dot_case(target, mnemonic, rng, spread, add_products):
    total, names = mnemonic.split("_")[2], (mnemonic.split("_")[3:] * 2)[:2]
    wave, results = Wave.random(rng, lanes=target.lanes), []
    types = types_of(target, names, total, total == "f16" and rng.random() < 0.5)
    elements = [tiles.element_named(target, name) for name in names]
    sums, count = tiles.element_named(target, total), 32 // types.width
    for lane in range(target.lanes):
        codes = [[spread(rng, element) for _ in range(count)] for element in elements]
        c = spread(rng, sums)
        for register, dword in enumerate((*(pack(items, types.width) for items in codes), c)):
            wave.set(register, lane, dword)
        pairs = [
            (elements[0].decode(a), elements[1].decode(b)) for a, b in zip(*codes, strict=True)
        ]
        results.append(add_products(family_of(target), pairs, as_f32(sums, c), types, count))
    in_place = "dot2c" in mnemonic
    after, register = wave.copy(), 2 if in_place else rng.randrange(4)
    for lane, bits in enumerate(results):
        if wave.exec >> lane & 1:
            after.set(register, lane, insert(wave.get(register, lane), 0, sums.width, bits))
    text = f"{mnemonic} v{register}, v0, v1{'' if in_place else ', v2'}"
    return Case(with_mode(types, text), wave, after)


def make_case(target, mnemonic, rng, spread, add_products=summations.add_products):
    if "dot" in mnemonic:
        return dot_case(target, mnemonic, rng, spread, add_products)
    if re.fullmatch(tiles.PATTERN, mnemonic):
        return Product(target, mnemonic, rng, spread, add_products).case()
    return block_case(target, mnemonic, rng, spread, add_products)
