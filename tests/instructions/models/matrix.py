"""Matrix instructions. Their register layouts are those of AMD's matrix instruction calculator."""

import math
import re
from dataclasses import dataclass
from functools import partial

from . import floats
from .floats import F32, Float
from .primitives import signed
from .small_floats import pack
from .wave import LANES, MODE, Case, Wave, register_name

NAME = re.compile(r"v_mfma_([fi])(\d+)_(\d+)x\d+x(\d+)_?([a-z]+)(\d+)(?:_1k)?")
A, B, C = 0, 4, 8
# The lane that BLGP reads B from.
B_LANES = [
    lambda lane: lane,
    lambda lane: lane % 32,
    lambda lane: lane % 32 + 32,
    lambda lane: (lane + 16) % LANES,
    *(lambda lane, group=group: lane % 16 + 16 * group for group in range(4)),
]


@dataclass(frozen=True)
class Element:
    kind: str  # "i", "f" or "bf".
    width: int

    @property
    def fmt(self):
        return F32 if self.kind == "bf" else floats.FORMATS[self.width]

    def encode(self, number):
        if self.kind == "i":
            return number % (1 << self.width)
        return self.fmt.encode(number) >> self.fmt.width - self.width

    def decode(self, bits, flush=False):
        bits &= (1 << self.width) - 1
        if self.kind == "i":
            return signed(bits, self.width)
        bits <<= self.fmt.width - self.width
        return self.fmt.decode(self.fmt.flush(bits) if flush else bits)

    def sample(self, rng, style):
        if callable(style):
            return style(rng, self)
        if self.kind == "i":
            return rng.getrandbits(self.width)
        tiny = self.fmt.decode(self.fmt.smallest_normal) / 4
        if style == "special" and rng.random() < 0.1:
            return self.encode(rng.choice((math.inf, -math.inf, math.nan, tiny, -tiny, tiny, tiny)))
        if style == "special":
            return self.encode(rng.choice((0, 0, 0, 1, -2)))
        if style == "tiny":  # Their products lie on both sides of the least normal f32.
            return self.encode(rng.choice((1, 2, 3)) * 2.0**-64 * (self.width == 16))
        return self.encode(rng.randint(-15, 15) if style == "whole" else rng.uniform(-4, 4))


class Shape:
    def __init__(self, mnemonic):
        kind, width, size, depth, input_kind, input_width = NAME.fullmatch(mnemonic).groups()
        self.output, self.input = Element(kind, int(width)), Element(input_kind, int(input_width))
        self.size, self.depth = int(size), int(depth)
        # How many elements of A each lane holds.
        self.run = (
            4
            if self.input == Element("f", 16) or "_1k" in mnemonic
            else max(1, 32 // self.input.width)
        )
        self.blocks = LANES * self.run // (self.size * self.depth)
        self.input_dwords = self.run * self.input.width // 32
        self.element_dwords = self.output.width // 32
        self.output_dwords = self.blocks * self.size**2 // LANES * self.element_dwords

    def input_lane(self, block, index, k):
        return (k // self.run * self.blocks + block) * self.size + index

    def output_place(self, block, i, j):
        """The register, counted from the first, and the lane."""
        if self.output.width == 64:
            group, height = i * self.blocks + block, 1
        else:
            group, height = block * (self.size // 4) + i // 4, 4
        row, lane = divmod(group * self.size + j, LANES)
        return (row * height + i % height) * self.element_dwords, lane


def fused_sum(shape, products, addend, flush):
    """A chain of fused multiply-adds, rounded to nearest whatever MODE says."""
    fmt = shape.output.fmt
    for a, b in products:
        kept = a * 0 if flush and abs(a * b) < 2**-126 else a
        addend = fmt.decode(
            fmt.round(
                floats.EXACT.fma(floats.real(kept), floats.real(b), floats.real(addend)),
                floats.NEAREST,
            )
        )
    bits = fmt.encode(addend)
    return fmt.flush(bits) if flush else bits


def close(fmt, wanted, error, actual):
    got, want = Float(fmt, actual), Float(fmt, wanted)
    return (got.nan and want.nan) or abs(got.value - want.value) <= error


def make_case(target, mnemonic, rng, shape, style, judge):
    rows = C + 2 * shape.output_dwords
    wave = Wave.random(rng, vgprs=max(16, rows), agprs=rows)
    wave.s[MODE] ^= rng.getrandbits(4)
    a_bank, b_bank, bank = rng.choice("vva"), rng.choice("vva"), rng.choice("va")
    bank = "a" if target.family == "cdna1" else bank
    result = rng.choice((C, C + shape.output_dwords))
    # MI200 flushes subnormals in the instructions that take 16-bit floats, and in no others.
    flush = shape.input.width == 16 and target.family == "cdna2"
    # From gfx942 on, f64 instructions can negate their inputs.
    negates = shape.input.width == 64 and target.family != "cdna2"
    neg = [rng.getrandbits(1) * negates for _ in range(3)]
    columns = []
    for register, input_bank, sign in ((A, a_bank, (-1) ** neg[0]), (B, b_bank, (-1) ** neg[1])):
        bits = [[shape.input.sample(rng, style) for _ in range(shape.run)] for _ in range(LANES)]
        packed = [pack(run, shape.input.width) for run in bits]
        wave.fill(register, packed, shape.input_dwords, input_bank)
        columns.append([[sign * shape.input.decode(part, flush) for part in run] for run in bits])
    for register in range(C, C + shape.output_dwords, shape.element_dwords):
        wave.fill(
            register,
            [shape.output.sample(rng, style) for _ in range(LANES)],
            shape.element_dwords,
            bank,
        )
    # gfx908 has a bug with constants here, so llvm-mc refuses them.
    constant = None if target.family == "cdna1" else rng.choice((None, None, None, 0, 2))
    cbsz = rng.randrange(shape.blocks.bit_length()) if shape.output.width == 32 else 0
    abid, blgp = rng.randrange(1 << cbsz), rng.randrange(8) if shape.output.width == 32 else 0

    def vector(column, block, index, lane_of):
        return [
            column[lane_of(shape.input_lane(block, index, k))][k % shape.run]
            for k in range(shape.depth)
        ]

    after = wave.copy()
    for block in range(shape.blocks):
        a_rows = [
            vector(columns[0], block >> cbsz << cbsz | abid, i, B_LANES[0])
            for i in range(shape.size)
        ]
        b_columns = [vector(columns[1], block, j, B_LANES[blgp]) for j in range(shape.size)]
        for i, a_row in enumerate(a_rows):
            for j, b_column in enumerate(b_columns):
                register, lane = shape.output_place(block, i, j)
                old = shape.output.decode(
                    wave.get(C + register, lane, shape.element_dwords, bank), flush
                )
                addend, products = (
                    (-1) ** neg[2] * (old if constant is None else constant),
                    list(zip(a_row, b_column, strict=True)),
                )
                bits, error = judge(shape, products, addend, style, flush)
                after.set(result + register, lane, bits, shape.element_dwords, bank)
                if shape.output.kind == "f":
                    accepts = partial(close, shape.output.fmt, bits, error)
                    after.tolerances.append(
                        (bank, result + register, shape.element_dwords, lane, accepts)
                    )
    addend_text = register_name(bank, C, shape.output_dwords)
    if constant is not None:
        addend_text = str(constant if shape.output.kind == "i" else float(constant))
    operands = [
        register_name(bank, result, shape.output_dwords),
        register_name(a_bank, A, shape.input_dwords),
    ]
    operands += [register_name(b_bank, B, shape.input_dwords), addend_text]
    modifiers = f"neg:{neg}" if negates else f"cbsz:{cbsz} abid:{abid} blgp:{blgp}"
    return Case(f"{mnemonic} {', '.join(operands)} {modifiers}", wave, after)


def element(shape, products, addend, style, flush):
    """One result's bits, and how far from them it may be."""
    if style == "whole" or shape.output.kind == "i":
        return shape.output.encode(addend + sum(a * b for a, b in products)), 0
    bits = fused_sum(shape, products, addend, flush)
    if shape.input.width > 16:
        return bits, 0
    # By default, 16-bit products may be summed in any order.
    magnitude = abs(addend) + sum(abs(a * b) for a, b in products)
    return bits, magnitude * shape.depth * 2**-23 if math.isfinite(magnitude) else 0


def cases(target, mnemonic, rng):
    shape = Shape(mnemonic)
    return [
        make_case(target, mnemonic, rng, shape, style, element)
        for style in ("whole",) * 4 + ("real", "special") + ("tiny",) * ("bf16" in mnemonic)
    ]
