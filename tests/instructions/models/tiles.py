"""Matrix instructions with one block: the later MFMA shapes, SMFMAC, WMMA and SWMMAC."""

import math
import re
from dataclasses import dataclass
from functools import partial

from . import small_floats, tile_layouts
from .floats import F32
from .matrix import B_LANES
from .primitives import insert, saturated, signed
from .small_conversions import Single, dwords
from .summations import flushed
from .tile_layouts import place
from .wave import MODE, Case, Wave, register_name

NAME = re.compile(r"v_(\w+?)(_scale)?_([a-z]+\d+)_(\d+)x\d+x(\d+)_([a-z0-9]+)_?(\w+)?")
PATTERN = r"v_(s?wmmac?|smfmac|mfma(_scale)?)_[a-z]+\d+_\d+x\d+x\d+_.*"
CHOSEN_FORMATS = ("fp8", "bf8", "fp6", "bf6", "fp4")
A, B, EXTRA, C, OTHER_RESULT = 0, 8, 16, 18, 34


@dataclass(frozen=True)
class Integer:
    width: int
    is_signed: bool = True

    def decode(self, bits):
        return signed(bits, self.width) if self.is_signed else bits


class Truncated(Single):
    @staticmethod
    def decode(bits):
        return F32.decode(bits & 0xFFFFE000)


def element_named(target, name, is_signed=True):
    if name.startswith("i"):
        return Integer(int(name.lstrip("iu")), is_signed)
    return {"f32": Single, "xf32": Truncated}.get(name) or small_floats.format_of(target, name)


def sample(rng, element, style):
    if callable(style):
        return style(rng, element)
    if isinstance(element, Integer):
        near_limit = element.width == 32 and rng.random() < 0.3
        return (1 << 31) + rng.randint(-999, 999) if near_limit else rng.getrandbits(element.width)
    if style == "whole":
        return element.encode(rng.randint(-4, 4))
    if style == "special" and rng.random() < 0.005:
        return element.encode(rng.choice((math.inf, -math.inf, math.nan)))
    if style == "special" and element is small_floats.FORMATS["bf16"] and rng.random() < 0.02:
        return element.encode(2.0**60)  # This shows whether its partner is flushed.
    if style == "special":  # Subnormals, and the smallest normal numbers.
        return rng.getrandbits(1) << element.width - 1 | rng.getrandbits(element.width // 2)
    if element.width > 8:
        return element.encode(rng.uniform(-4, 4))
    bits = rng.getrandbits(element.width)
    return bits if math.isfinite(element.decode(bits)) else 0


def is_close(element, wanted, error, bits):
    got = element.decode(bits)
    low, high = (element.decode(element.encode(wanted + step)) for step in (-error, error))
    return math.isnan(got) if math.isnan(wanted) else low <= got <= high


class Product:
    """One case. The modifiers are chosen as the operands that they affect are made."""

    def __init__(self, target, mnemonic, rng, style):
        kind, self.scaled, total, size, depth, a, b = NAME.fullmatch(mnemonic).groups()
        self.target, self.mnemonic, self.rng, self.style = target, mnemonic, rng, style
        self.size, self.depth, self.sparse = int(size), int(depth), kind.startswith("s")
        self.names, self.total = [a, b or a], element_named(target, total)
        self.cdna, self.modifiers = target.generation == 9, {}
        self.wave = Wave.random(rng, 50, 50 * self.cdna, lanes=target.lanes)
        self.wave.s[MODE] ^= rng.getrandbits(8)
        self.neg, self.neg_hi, self.b_lanes = [0, 0, 0], [0, 0, 0], B_LANES[0]
        if a == "f8f6f4":
            self.modifiers = {"cbsz": rng.randrange(5), "blgp": rng.randrange(5)}
            self.names = [CHOSEN_FORMATS[code] for code in self.modifiers.values()]
        elif kind == "mfma" and rng.random() < 0.3:
            self.modifiers["blgp"] = rng.randrange(8)
            self.b_lanes = B_LANES[self.modifiers["blgp"]]
        elif not self.cdna:
            self.choose_signs(a)

    def choose_signs(self, name):
        if name.startswith("iu"):
            self.neg[:2] = self.rng.choices((0, 1), k=2)
            # It must change nothing. llvm-mc takes it only for gfx11.
            self.neg[2] = self.target.generation == 11 and self.style == "whole"
            self.modifiers["clamp"] = self.style != "whole" or self.rng.random() < 0.3
            return
        for flags in (self.neg, self.neg_hi):
            flags[:2] = self.rng.choices((0, "16" in name), k=2)
            flags[2] = not self.sparse and self.rng.getrandbits(1)

    def bank(self):
        return self.rng.choice("va") if self.cdna else "v"

    def make_input(self, which):
        """The operand's text, its layout, and for each row or column its numbers by depth."""
        name, first, bank = self.names[which], (A, B)[which], self.bank()
        element = element_named(self.target, name, self.cdna or self.neg[which])
        depth, width = self.depth >> (self.sparse and not which), element.width
        layout = tile_layouts.of_input(self.target, self.size, depth, width, self.sparse and which)
        count = depth >> len(layout)
        size = dwords(count * width)
        lanes = [
            [sample(self.rng, element, self.style) for _ in range(count)]
            for _ in range(self.wave.lanes)
        ]
        if not layout:
            lanes = lanes[:16] * (self.wave.lanes // 16)
        self.wave.fill(first, [small_floats.pack(items, width) for items in lanes], size, bank)

        def number(index, k):
            lane, item = place(layout, self.size, index, k)
            return element.decode(lanes[self.b_lanes(lane) if which else lane][item])

        numbers = [[number(index, k) for k in range(depth)] for index in range(self.size)]
        return register_name(bank, first, size), layout, numbers

    def make_depths(self, layout):
        """For each row of A, the depth of B that each of its numbers meets."""
        if not self.sparse:
            return [range(self.depth)] * self.size
        bits = self.depth >> len(layout)
        chosen = self.rng.randrange(32 // bits)
        self.modifiers["abid" if self.cdna else "index_key"] = chosen
        if self.cdna and self.rng.random() < 0.25:
            self.modifiers, chosen = {"cbsz": 1} | self.modifiers, 0
        for lane in range(self.wave.lanes):
            pairs = [index for _ in range(8) for index in sorted(self.rng.sample(range(4), 2))]
            self.wave.set(EXTRA, lane, small_floats.pack(pairs, 2))

        def depth(row, k):
            lane, item = place(layout, self.size, row, k)
            return k // 2 * 4 + (self.wave.get(EXTRA, lane) >> chosen * bits + 2 * item & 3)

        return [[depth(row, k) for k in range(self.depth // 2)] for row in range(self.size)]

    def apply_scales(self, which, numbers, middle):
        byte = self.rng.randrange(4)
        self.modifiers.setdefault("op_sel", [0, 0, 0])[which] = byte & 1
        self.modifiers.setdefault("op_sel_hi", [0, 0, 0])[which] = byte >> 1
        for lane in range(self.wave.lanes):
            lost = self.style == "special" and self.rng.random() < 0.05
            scale = 255 if lost else middle + self.rng.randint(-3, 3)
            old = self.wave.get(EXTRA + which, lane)
            self.wave.set(EXTRA + which, lane, insert(old, 8 * byte, 8, scale))
            block, index = divmod(lane, self.size)
            for k in range(32 * block, 32 * block + 32):
                numbers[index][k] *= math.nan if lost else 2.0 ** (scale - 127)

    def choose_constant(self):
        """The text of an inline C, if any, and the bits of each sum."""
        if self.sparse or self.rng.random() > 0.4:
            return None, 0
        if isinstance(self.total, Integer):
            number = self.rng.randint(-16, 64)
            return str(number), number % 2**32
        number = self.rng.choice((0.0, 0.5, 1.0, -2.0))
        return str(number or 0), self.total.encode(number)

    def with_signs(self, pairs):
        """neg_lo is for the even products and neg_hi for the odd, whichever depths they have."""
        if self.names[0] not in ("f16", "bf16"):
            return pairs
        signs = [[(-1) ** flag for flag in flags[:2]] for flags in (self.neg, self.neg_hi)]
        return [(a * signs[k % 2][0], b * signs[k % 2][1]) for k, (a, b) in enumerate(pairs)]

    def signs_of_sum(self):
        """abs and neg, which 8-bit floats ignore."""
        return (0, 0) if self.names[0].endswith("8") else (self.neg_hi[2], self.neg[2])

    def add_integers(self, terms, total):
        if not self.modifiers.get("clamp"):
            return total + sum(terms)
        count = len(terms) // 2
        if self.target.generation == 11:
            count = {"iu8": 2, "iu4": 4}[self.names[0]]
        for first in range(0, len(terms), count):
            total = saturated(total + sum(terms[first : first + count]), "i", 32)
        return total

    def add(self, pairs, bits):
        """The new bits of a sum, and a test for others that are right too."""
        flush = flushed if self.target.generation == 11 else lambda x: x
        terms = [flush(a) * flush(b) for a, b in pairs]
        if isinstance(self.total, Integer):
            return self.add_integers(terms, signed(bits, 32)), None
        addend, (cleared, flipped) = flush(self.total.decode(bits)), self.signs_of_sum()
        addend = abs(addend) if cleared else addend
        terms = [-addend if flipped else addend, *terms]
        exact, magnitude = sum(terms), sum(map(abs, terms))
        # By default, the products may be summed in any order.
        error = len(terms) * (magnitude * 2**-24 + 2**-149) if math.isfinite(magnitude) else 0
        if self.style == "whole" and not self.scaled:
            error = 0
        if abs(exact) + error < 2**-126 and flush(exact) != exact:
            exact = error = 0
        return self.total.encode(exact), partial(is_close, self.total, exact, error)

    def case(self):
        a_text, a_layout, rows = self.make_input(0)
        b_text, _, columns = self.make_input(1)
        depths = self.make_depths(a_layout)
        if self.scaled:
            apart = self.rng.choice((0, 0, 120, -120))
            self.apply_scales(0, rows, 127 + apart)
            self.apply_scales(1, columns, 127 - apart)

        wave, width, bank = self.wave, self.total.width, self.bank()
        stride = 32 if self.target.generation == 11 else width
        skip = self.rng.choice((0, stride - width))
        if skip:
            self.modifiers["op_sel"] = [0, 0, 1]
        size = self.size**2 // wave.lanes * stride // 32
        constant, constant_bits = self.choose_constant()
        result = C if self.sparse else self.rng.choice((C, OTHER_RESULT, A))
        layout = tile_layouts.SUMS[self.target.generation, wave.lanes, self.size]
        sums = []
        for i, (row, meets) in enumerate(zip(rows, depths, strict=True)):
            for j, column in enumerate(columns):
                lane, item = place(layout, self.size, j, i)
                register, first = divmod(item * stride + skip, 32)
                bits = constant_bits if constant else sample(self.rng, self.total, self.style)
                old = wave.get(C + register, lane, 1, bank)
                wave.set(C + register, lane, insert(old, first, width, bits), 1, bank)
                pairs = self.with_signs([(a, column[k]) for a, k in zip(row, meets, strict=True)])
                sums.append((result + register, lane, first, *self.add(pairs, bits)))

        operands = [register_name(bank, result, size), a_text, b_text]
        operands.append(f"v{EXTRA}" if self.sparse else constant or register_name(bank, C, size))
        operands += [f"v{EXTRA}", f"v{EXTRA + 1}"] * bool(self.scaled)
        return Case(self.text(operands), wave, self.after(sums, bank))

    def after(self, sums, bank):
        after, width, tests = self.wave.copy(), self.total.width, {}
        for register, lane, first, bits, test in sums:
            old = after.get(register, lane, 1, bank)
            after.set(register, lane, insert(old, first, width, bits), 1, bank)
            if test:
                tests.setdefault((register, lane), {})[first] = test

        def accepts(wanted, tests, actual):
            return all(
                tests.get(first, (wanted >> first & (1 << width) - 1).__eq__)(part)
                for first, part in zip(
                    range(0, 32, width),
                    small_floats.unpack(actual, width, 32 // width),
                    strict=True,
                )
            )

        for (register, lane), parts in tests.items():
            wanted = after.get(register, lane, 1, bank)
            after.tolerances.append((bank, register, 1, lane, partial(accepts, wanted, parts)))
        return after

    def text(self, operands):
        signs = {"neg_lo": self.neg, "neg_hi": self.neg_hi}
        modifiers = self.modifiers | {
            name: list(map(int, flags)) for name, flags in signs.items() if any(flags)
        }
        order = ("op_sel", "op_sel_hi", "cbsz", "abid", "blgp", "index_key", *signs, "clamp")
        words = [
            name if modifiers[name] is True else f"{name}:{modifiers[name]}"
            for name in order
            if modifiers.get(name)
        ]
        return " ".join([self.mnemonic, ", ".join(operands), *words])


def cases(target, mnemonic, rng):
    styles = ("whole", "whole", "real", "special") * (4 if "f8f6f4" in mnemonic else 1)
    return [Product(target, mnemonic, rng, style).case() for style in styles]
