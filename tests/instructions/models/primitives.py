"""The operators and functions that AMD's pseudocode uses without defining them."""

import math
from fractions import Fraction
from functools import cache, partial

import gmpy2

from . import floats
from .floats import EXACT, F16, F32, F64, FORMATS, Float, constant, real, result, scaled, unit

PRECISE = gmpy2.context(precision=128)
BFLOAT = gmpy2.context(precision=8, emin=-132, emax=128, subnormalize=True)


def signed(value, width):
    value &= (1 << width) - 1
    return value - (value >> width - 1 << width)


def saturated(value, kind, width):
    low = -(1 << width - 1) if kind == "i" else 0
    return max(low, min(value, low + (1 << width) - 1))


def cast(value, kind, width):
    if kind == "f":
        convert = (
            floats.resize if isinstance(value, Float) else lambda x, fmt: floats.operand(fmt, x)
        )
        return convert(value, FORMATS[width])
    value = bits_of(value)
    return signed(value, width) if kind == "i" else value & (1 << width) - 1


def bits_of(value):
    return value.bits if isinstance(value, Float) else value


def stored(value, kind, width):
    if kind == "f":
        return floats.resize(value, FORMATS[width]).bits
    return saturated(value, kind, width) if unit.saturate and kind != "b" else bits_of(value)


def insert(old, low, width, value):
    mask = (1 << width) - 1
    return old & ~(mask << low) | (value & mask) << low


def item(value, index):
    return value[index] if isinstance(value, list) else value >> index & 1


def span(value, high, low):
    if high < low:
        return int(f"{span(value, low, high):0{low - high + 1}b}"[::-1], 2)
    return value >> low & (1 << high - low + 1) - 1


def join(*parts):
    whole = 0
    for value, width in parts:
        whole = whole << width | cast(value, "b", width)
    return whole


def to_integral(rounder, x):
    if not math.isfinite(x.value):
        return result(x.fmt, real(x.value))
    return constant(x.fmt, math.copysign(rounder(x.value), x.value))


def to_integer(kind, width, x, rounder=math.trunc):
    return 0 if x.nan else saturated(rounder(max(-(2.0**65), min(x.value, 2.0**65))), kind, width)


def to_norm(lowest, steps, x):
    return 0 if x.nan else round(Fraction(max(lowest, min(x.value, 1.0))) * steps)


def to_float(fmt, x, rounding=None):
    return result(fmt, real(x.value if isinstance(x, Float) else x), rounding)


def nearest_bf16(single):
    """From the bits of an f32."""
    x = Float(F32, single)
    return F32.encode(float(BFLOAT.plus(real(x.value)))) >> 16


def from_fp8(bits):
    exponent, fraction = bits >> 3 & 15, bits & 7
    size = math.ldexp(fraction + 8 * bool(exponent), max(exponent, 1) - 10)
    return constant(F32, math.nan if bits & 127 == 127 else -size if bits & 128 else size)


def fraction(x):
    part = x + -to_integral(math.floor, x)
    return Float(x.fmt, part.bits - 1) if part.value == 1 else part


def scaled_fma(a, b, c, power):
    exact = floats.WIDE[unit.rounding(a.fmt)].fma(real(a.value), real(b.value), real(c.value))
    return result(a.fmt, scaled(exact, power))


def unflushed_fma(a, b, c):
    exact = floats.WIDE[floats.NEAREST].fma(real(a.value), real(b.value), real(c.value))
    return (
        result(F32, exact) if gmpy2.is_nan(exact) else Float(F32, F32.round(exact, floats.NEAREST))
    )


def tiny_quotient(a, b):
    exact = EXACT.div(real(abs(a.value)), real(abs(b.value)))
    return 0 < exact < a.fmt.decode(a.fmt.smallest_normal)


def may_be_tiny(a, b):
    """By the exponents too, as hardware judges a quotient."""
    above, below = (x.bits % x.fmt.sign >> x.fmt.fraction for x in (a, b))
    return tiny_quotient(a, b) or (a.fmt.bias - 1 <= below - above and below <= 2 * b.fmt.bias)


@cache
def two_over_pi():
    # `int` alone would round to nearest.
    return int(EXACT.floor(scaled(EXACT.div(2, EXACT.const_pi()), 1201)))


def two_over_pi_bits(first):
    """The 53 bits of 2/pi that follow the first `first` after the point. There are 1201 in all."""
    return two_over_pi() << first + 53 >> 1201 & (1 << 53) - 1


def within_bound(function, x):
    """The manual's bounds: 0.51 ULP for f16, 1 ULP for f32 and 2**29 ULP for f64."""
    return floats.approximate(
        x.fmt, function(real(x.value)), {16: 0.51, 32: 1, 64: 2**29}[x.fmt.width]
    )


def of_turns(function, first_root, x):
    """The manual gives no bound for sine and cosine; this allows 1 ULP."""
    if not math.isfinite(x.value):
        return constant(x.fmt, math.nan)
    turns = math.fmod(x.value, 1)
    if x.value != 0 and math.fmod(abs(turns), 0.5) == first_root:
        return constant(x.fmt, unit.either(0.0, -0.0))
    angle = PRECISE.mul(real(2 * turns), PRECISE.const_pi())
    return floats.approximate(x.fmt, function(angle), 1)


def reciprocal_root(x):
    return PRECISE.div(1, PRECISE.sqrt(x))


def power_of_two(x):
    return PRECISE.exp2(max(-5000, min(x, 5000)) if gmpy2.is_finite(x) else x)


FUNCTIONS = {
    "INF": constant(F64, math.inf),
    "NAN": constant(F64, math.nan),
    "MAX_FLOAT_F32": Float(F32, F32.infinity - 1),
    "abs": abs,
    "sign": lambda x: x.negative,
    "exponent": lambda x: x.exponent,
    "isNAN": lambda x: x.nan,
    "isSignalNAN": lambda x: x.signalling,
    "isQuietNAN": lambda x: x.nan and not x.signalling,
    "cvtToQuietNAN": lambda x: Float(x.fmt, x.bits | x.fmt.quiet),
    "signext": lambda x: x,
    "signext_from_bit": lambda x, width: signed(x, width) if width else 0,
    "fma": partial(floats.operate, "fma"),
    "trunc": partial(to_integral, math.trunc),
    "floor": partial(to_integral, math.floor),
    "ldexp": lambda x, power: result(x.fmt, scaled(real(x.value), power)),
    "mantissa": lambda x: constant(x.fmt, math.frexp(x.value)[0]),
    "u32_to_u16": lambda x: saturated(x, "u", 16),
    "i32_to_i16": lambda x: saturated(x, "i", 16),
    "f32_to_u8": lambda x: unit.either(to_integer("u", 8, x), to_integer("u", 8, x, round)),
    **{f"{kind}{width}_to_{kind}32": lambda x: x for kind in "iu" for width in (4, 8, 16)},
    **{f"f{width}_to_snorm": partial(to_norm, -1.0, 32767) for width in (16, 32)},
    **{f"f{width}_to_unorm": partial(to_norm, 0.0, 65535) for width in (16, 32)},
    **{
        f"f{source}_to_{kind}{width}": partial(to_integer, kind, width)
        for source in FORMATS
        for kind in "iu"
        for width in (16, 32)
    },
    **{
        f"{kind}{source}_to_f{width}": partial(to_float, fmt)
        for kind in "iuf"
        for source in FORMATS
        for width, fmt in FORMATS.items()
    },
    # The rest serve errata.py.
    "bf16_to_f32": lambda bits: floats.operand(F32, bits << 16),
    "f32_to_bf16": lambda x: nearest_bf16(x.bits),
    "fp8_to_f32": from_fp8,
    "bf8_to_f32": lambda bits: floats.resize(Float(F16, bits << 8), F32),
    "rint": partial(to_integral, round),
    "fraction": fraction,
    "binade": lambda x: math.frexp(x.value)[1],
    "scaled_fma": scaled_fma,
    "unflushed_fma": unflushed_fma,
    "tiny_quotient": tiny_quotient,
    "may_be_tiny": may_be_tiny,
    "f32_to_f16_rtz": lambda x: to_float(F16, x, floats.TOWARD_ZERO),
    "sixteenths": lambda count: constant(F32, count / 16),
    "signed_power": lambda x, negative, power: result(
        x.fmt, scaled(real(-1 if negative else 1), power)
    ),
    "scaled_f64": lambda whole, power: result(F64, scaled(real(whole), power), floats.TOWARD_ZERO),
    "two_over_pi_bits": two_over_pi_bits,
    "near_rcp": partial(within_bound, partial(PRECISE.div, 1)),
    "near_rsq": partial(within_bound, reciprocal_root),
    "near_sqrt": partial(within_bound, PRECISE.sqrt),
    "near_exp": partial(within_bound, power_of_two),
    "near_log": partial(within_bound, PRECISE.log2),
    "near_sin": partial(of_turns, PRECISE.sin, 0.0),
    "near_cos": partial(of_turns, PRECISE.cos, 0.25),
}

LIBRARY = {
    "literal": cache(lambda width, number: constant(FORMATS[width], number)),
    **{function.__name__: function for function in (cast, stored, insert, item, span, join)},
    **{"_" + name: function for name, function in FUNCTIONS.items()},
}
