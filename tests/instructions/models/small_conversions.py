"""Conversions to and from bf16 and the floats of 8, 6 and 4 bits."""

import math
import re
from functools import partial

from . import floats, small_floats, values
from .floats import F32
from .primitives import insert
from .small_floats import pack, unpack
from .wave import DWORD, MODE, Case, Wave, register_name

NAME = re.compile(r"v_cvt_(scalef32_)?(sr_)?(pk_|pk32_|2xpk16_)?([a-z]+\d+)_([a-z]+\d+)")
PATTERN = r"v_cvt_(scalef32_.*|sr_.*|.*(fp8|bf8|bf16).*|pk_f16_f32)"
COUNTS = {None: 1, "pk_": 2, "pk32_": 32, "2xpk16_": 32}
INPUTS, RANDOM, SCALE, RESULT = (0, 16), 32, 33, 34
FP16_OVERFLOW = "hwreg(HW_REG_MODE, 23, 1)"


class Single:
    width, decode = 32, staticmethod(F32.decode)

    @staticmethod
    def encode(number, _random=None, _saturate=False):
        return F32.round(floats.real(number), floats.NEAREST)


def dwords(bits):
    return (bits + 31) // 32


def next_random(bits):
    return (bits << 1 ^ 197 * (bits >> 31)) & DWORD


class Conversion:
    def __init__(self, target, mnemonic):
        self.scaled, self.random, packing, *names = NAME.fullmatch(mnemonic).groups()
        self.target, self.mnemonic, self.count = target, mnemonic, COUNTS[packing]
        self.to, self.source = (
            Single if name == "f32" else small_floats.format_of(target, name) for name in names
        )
        self.narrows = self.to.width < self.source.width
        self.inputs = 1 + (self.source is Single and self.count > 1 and not self.random)
        self.input_bits = self.source.width * self.count // self.inputs
        self.result_bits = self.to.width * self.count

    def sample(self, rng, power):
        """Mostly on, between and just beside the values of the narrower format."""
        if not self.narrows or rng.random() < 0.1:
            return rng.getrandbits(self.source.width)
        if rng.random() < 0.1:
            return self.source.encode(rng.choice((math.inf, -math.inf, math.nan, 0.0, -0.0)))
        last = len(self.to.values) - 2
        code = rng.choice((0, last, rng.randint(0, last), rng.randint(0, last)))
        low, high = self.to.values[code : code + 2]
        number = (low + (high - low) * rng.choice((0, 0.5, 0.5, rng.random()))) * 2.0**power
        bits = self.source.encode(rng.choice((number, -number))) + rng.choice((-1, 0, 0, 1))
        return bits % (1 << self.source.width)

    def convert(self, items, random, scale, saturate):
        factor = math.nan if scale == 255 else 2.0 ** (scale - 127)
        for item in items:
            number = self.source.decode(item)
            exact = number / factor if self.narrows else number * factor
            # A NaN keeps the input's sign, for formats with no NaN.
            exact = math.copysign(exact, -(item >> self.source.width - 1))
            yield self.to.encode(exact, random if self.random else None, saturate)
            random = next_random(random)

    def selection(self, rng):
        """The text of the modifier, the first bit that is read, and the first that is written."""
        source, result = (
            rng.randrange(32 // bits) if bits < 32 else 0
            for bits in (self.input_bits, self.result_bits)
        )
        count = self.inputs + bool(self.random) + bool(self.scaled)
        flags = [source & 1, source >> 1, result & 1 if self.result_bits == 8 else 0][:count]
        text = f"op_sel:{[*flags, result >> (self.result_bits == 8)]}"
        if self.narrows and self.input_bits == 16:
            source, text = 0, f"op_sel:{[0, *flags[1:], result >> 1]}"
        if self.target.generation == 12:
            text = {8: f"byte_sel:{source + result}", 16: text}[
                min(self.input_bits, self.result_bits)
            ]
        elif count == 1:
            text = f"src0_sel:{'BYTE' if self.input_bits == 8 else 'WORD'}_{source}"
        elif count == 2 and self.result_bits == 8:
            text = f"op_sel:{[0, 0, result & 1, result >> 1]}"
        if not source and not result and self.result_bits >= 32:
            text = ""
        return text, source * self.input_bits, result * self.result_bits

    def accepts(self, wanted, first, actual):
        """Any NaN will do for another."""
        pairs = (unpack(bits >> first, self.to.width, self.count) for bits in (wanted, actual))
        return insert(actual, first, self.result_bits, wanted >> first) == wanted and all(
            a == b or (math.isnan(self.to.decode(a)) and math.isnan(self.to.decode(b)))
            for a, b in zip(*pairs, strict=True)
        )

    def operands(self, result):
        names = [register_name("v", result, dwords(self.result_bits))]
        names += [register_name("v", first, dwords(self.input_bits)) for first in INPUTS]
        extra = [f"v{RANDOM}"] * bool(self.random) + [f"v{SCALE}"] * bool(self.scaled)
        return ", ".join(names[: 1 + self.inputs] + extra)


def make_case(rng, how, full):
    size = dwords(how.result_bits)
    wave = Wave.random(rng, vgprs=RESULT + size, lanes=how.target.lanes)
    wave.exec = (1 << wave.lanes) - 1 if full else wave.exec
    wave.s[MODE] ^= rng.getrandbits(4)  # The rounding mode has no effect.
    result, saturate = rng.choice((RESULT, RESULT, 0)), rng.random() < 0.25
    modifier, read_from, write_at = how.selection(rng)
    results = {}
    for lane in wave.active:
        scale = rng.choice((127, rng.randint(120, 135), rng.randint(100, 150), 0, 254, 255))
        scale = scale if how.scaled else 127
        wave.set(SCALE, lane, insert(wave.get(SCALE, lane), 23, 8, scale))
        wave.set(RANDOM, lane, values.random_element(rng, "u", 32))
        items = [how.sample(rng, scale - 127) for _ in range(how.count)]
        for index, first in enumerate(INPUTS[: how.inputs]):
            bits = pack(items[index :: how.inputs], how.source.width)
            whole = insert(wave.get(first, lane), read_from, how.input_bits, bits)
            wave.set(first, lane, whole, dwords(how.input_bits))
        converted = how.convert(items, wave.get(RANDOM, lane), scale, saturate)
        results[lane] = pack(converted, how.to.width)
    after = wave.copy()
    for lane, bits in results.items():
        whole = insert(wave.get(result, lane), write_at, how.result_bits, bits)
        after.set(result, lane, whole, size)
        after.tolerances.append(("v", result, size, lane, partial(how.accepts, whole, write_at)))
    text = f"{how.mnemonic} {how.operands(result)} {modifier}"
    return Case(f"s_setreg_imm32_b32 {FP16_OVERFLOW}, 1\n" * saturate + text, wave, after)


def cases(target, mnemonic, rng):
    how = Conversion(target, mnemonic)
    return [make_case(rng, how, full=index % 2) for index in range(12 if how.count < 32 else 2)]
