"""Operand values, drawn mostly from where instructions go wrong."""

import math
from functools import cache

from .floats import DEFAULT_MODE, DX10_CLAMP, F32, FORMATS, IEEE
from .wave import EXEC, M0, SCC, VCC, register_name

INLINE_FLOATS = (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0)
ONE_OVER_TWO_PI = {16: 0x3118, 32: 0x3E22F983, 64: 0x3FC45F306DC9C882}
# Ties, and the limits of conversions.
LANDMARKS = (0.25, 0.5, 0.75, 1.5, 2.5, 3.5, 127, 128, 149, 255, 255.5, 256, 32767, 32768, 65504)
WIDE_LANDMARKS = (
    65520,
    65535,
    2**-14,
    2**-24,
    2**-25,
    2**23,
    2**24,
    2**31,
    2**32,
    2**52,
    2**-126,
    2**127,
)


@cache
def edges(kind, width):
    """Sixteen values whose every pairing is tried."""
    top = 1 << width - 1
    if kind != "f":
        half = 1 << width // 2
        limits = (
            0,
            1,
            2,
            -1,
            -2,
            top,
            top - 1,
            top + 1,
            width - 1,
            width,
            width + 1,
            half,
            half - 1,
        )
        return [value % (2 * top) for value in (*limits, -half, top >> 8, (top >> 7) - 1)]
    fmt = FORMATS[width]
    one = fmt.encode(1.0)
    both_signs = (0, 1, fmt.smallest_normal, one, fmt.infinity - 1, fmt.infinity)
    others = (
        fmt.smallest_normal - 1,
        one - 1,
        fmt.infinity | fmt.quiet | 2,
        top | fmt.infinity | 1,
    )
    return [*both_signs, *(bits | top for bits in both_signs), *others]


def random_float(rng, fmt):
    choice, sign = rng.random(), rng.getrandbits(1) * fmt.sign
    if choice < 0.2:
        landmark = rng.choice(LANDMARKS if fmt.width == 16 else LANDMARKS + WIDE_LANDMARKS)
        return sign | fmt.encode(landmark) + rng.choice((-1, 0, 0, 1))
    if choice < 0.7:
        return sign | fmt.encode(math.ldexp(1 + rng.random(), rng.randint(-8, 8)))
    if choice < 0.8:
        return sign | rng.getrandbits(fmt.fraction + 2)
    return rng.getrandbits(fmt.width)


def random_element(rng, kind, width):
    if kind == "bf" and width == 16:
        return random_element(rng, "f", 32) >> 16
    choice = rng.random()
    if choice < 0.25:
        return rng.choice(edges(kind, width))
    if kind == "f":
        return random_float(rng, FORMATS[width])
    if choice < 0.45:
        return rng.randint(-40, 70) % (1 << width)
    if choice < 0.55:
        return rng.getrandbits(width) >> rng.randrange(width)
    if choice < 0.65:
        # Small numbers in each byte: byte selectors, and offsets with widths.
        return rng.getrandbits(width) & int.from_bytes(
            rng.choice((b"\x0f", b"\x3f")) * 16, "little"
        )
    return rng.getrandbits(width)


def random_value(rng, operand):
    """Fills whole registers: bits beyond the operand's are noise."""
    value = rng.getrandbits(-operand.bits % 32)
    for _ in range(operand.count):
        value = value << operand.width | random_element(rng, operand.kind, operand.width)
    return value


def random_mode(rng):
    if rng.random() < 0.25:
        return DEFAULT_MODE
    return (
        rng.getrandbits(8) | rng.choice((0, DX10_CLAMP, DX10_CLAMP)) | rng.choice((0, IEEE, IEEE))
    )


def inline_constant(rng, operand):
    """The text and the bits of a constant that needs no literal."""
    if rng.random() < 0.5 or (operand.kind != "f" and operand.width < 32):
        number = rng.choice((0, 1, -1, -16, 64, rng.randint(-16, 64)))
        return str(number), number % (1 << 32 * operand.dwords)
    fmt = FORMATS.get(operand.width, F32)
    if rng.random() < 0.15:
        return "0.15915494309189532", ONE_OVER_TWO_PI[fmt.width]
    number = rng.choice(INLINE_FLOATS)
    return str(number), fmt.encode(number)


def literal_constant(rng, operand):
    """Likewise for a literal, of which a 64-bit operand gets only 32 bits."""
    # These bits keep it from equalling an inline constant.
    word = (rng.getrandbits(min(operand.bits, 32)) | 0x100) & ~0x200
    if operand.bits < 64:
        return hex(word), word
    if operand.kind == "f":
        return hex(word), word << 32
    return hex(word), word | (0xFFFFFFFF << 32 if operand.kind == "i" and word >> 31 else 0)


def scalar_register(target, rng, wave, operand, register):
    """Text and bits of a scalar source: `register`, which gets a value, or a special one."""
    choice = rng.random()
    if choice < 0.06 and operand.dwords == 1:
        flags = {
            "src_scc": wave.s[SCC],
            "src_vccz": wave.mask(VCC) == 0,
            "src_execz": wave.exec == 0,
        }
        name = rng.choice(list(flags) if target.generation < 11 else ["src_scc"])
        return name, int(flags[name])
    if choice < 0.09 and target.generation > 9:
        return "null", 0
    if choice < 0.2:
        register = rng.choice(
            (VCC, EXEC) if operand.dwords == 2 else (VCC, VCC + 1, EXEC, EXEC + 1, M0)
        )
    else:
        wave.set_scalar(register, random_value(rng, operand), operand.dwords)
    return register_name("s", register, operand.dwords), wave.scalar(register, operand.dwords)
