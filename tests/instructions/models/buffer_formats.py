"""Buffer instructions that convert between a register and a data format."""

import re
from fractions import Fraction
from functools import cache

import gmpy2

from instructions.harness import assembler

from .accesses import DATA
from .buffers import RAW, Addressing
from .floats import F16, F32, NEAREST, Float, agrees
from .primitives import signed
from .wave import Case, Wave, register_name

# By number. A name gives the channels' widths from the highest bits down.
DATA_FORMATS = dict(
    enumerate(
        (
            "8",
            "16",
            "8_8",
            "32",
            "16_16",
            "10_11_11",
            "11_11_10",
            "10_10_10_2",
            "2_10_10_10",
            "8_8_8_8",
            "32_32",
            "16_16_16_16",
            "32_32_32",
            "32_32_32_32",
        ),
        1,
    )
)
NUMBER_FORMATS = {
    "UNORM": 0,
    "SNORM": 1,
    "USCALED": 2,
    "SSCALED": 3,
    "UINT": 4,
    "SINT": 5,
    "FLOAT": 7,
}
NAME = re.compile(r"(t?)buffer_(load|store)_format(_d16)?(_hi)?_([xyzw]+)")


def number_formats(widths, d16):
    if 11 in widths:
        return ["FLOAT"]
    if 32 in widths:
        return [] if d16 else ["UINT", "SINT", "FLOAT"]
    return [name for name in NUMBER_FORMATS if name != "FLOAT" or widths[0] == 16]


def format_text(target, data_format, kind):
    name = DATA_FORMATS[data_format]
    if target.generation > 9:
        return f"format:[BUF_FMT_{name}_{kind}]"
    return f"format:[BUF_DATA_FORMAT_{name},BUF_NUM_FORMAT_{kind}]"


@cache
def format_bits(target):
    """For each format that the target has, its bits in a resource. llvm-mc knows RDNA's."""
    pairs = [(data_format, kind) for data_format in DATA_FORMATS for kind in NUMBER_FORMATS]
    if target.generation == 9:
        return {pair: pair[0] << 3 | NUMBER_FORMATS[pair[1]] for pair in pairs}
    lines = {
        f"tbuffer_load_format_x v0, off, s[4:7], s8 {format_text(target, *pair)}": pair
        for pair in pairs
    }
    known = sorted(assembler.accepted(target, list(lines)))
    first = 55 if target.generation == 12 else 19
    return {
        lines[line]: int.from_bytes(code, "little") >> first & 127
        for line, code in zip(known, assembler.assemble(target, known), strict=True)
    }


def to_register(bits, width, kind, fmt):
    number = signed(bits, width) if kind[0] == "S" else bits
    if kind.endswith("INT"):
        return number & fmt.mask
    if kind == "FLOAT":
        # The narrow floats are halves with no sign and a shorter fraction.
        return (
            bits
            if width == fmt.width
            else fmt.encode(F16.decode(bits if width == 16 else bits << 15 - width))
        )
    if kind.endswith("NORM"):
        number = max(-1, Fraction(number, (1 << width - (kind == "SNORM")) - 1))
    return fmt.round(gmpy2.mpfr(gmpy2.mpq(number), 128), NEAREST)


def storable(rng, width, kind, fmt):
    """A register's value, and the channel that it gives, clear of any question of rounding."""
    while True:
        bits = rng.getrandbits(width)
        value = to_register(bits, width, kind, fmt)
        if kind.endswith("INT"):
            return value, bits
        number = Float(fmt, value).value
        if kind == "FLOAT":
            if 2**-14 <= abs(number) <= 65504:
                return value, bits
            continue
        steps = (1 << width - (kind == "SNORM")) - 1 if kind.endswith("NORM") else 1
        if kind.endswith("NORM") and rng.random() < 0.2:
            # Out of range, so clamped.
            return rng.choice(
                [
                    (fmt.encode(1.5), steps),
                    (fmt.encode(-1.5), -steps % (1 << width) * (kind == "SNORM")),
                ]
            )
        if abs(number * steps - (signed(bits, width) if kind[0] == "S" else bits)) < 0.25:
            return value, bits


def load(target, wave, location, lane, form):
    """The lane's destination registers."""
    widths, kind, fmt, selects, shift = form
    one, bits, channels = 1 if kind.endswith("INT") else fmt.encode(1.0), location.read(wave), []
    for width in widths:
        channels.append(to_register(bits & (1 << width) - 1, width, kind, fmt))
        bits >>= width
    channels += [0, 0, 0, one][len(channels) :]
    if location.places[0] is None:
        channels = [0] * 4
    results = [{0: 0, 1: one}[select] if select < 4 else channels[select - 4] for select in selects]
    written = (1 << fmt.width * len(results)) - 1 << shift
    old = 0 if target.d16_clears else wave.get(DATA, lane, 4) & ~written
    return old | sum(value << shift + fmt.width * index for index, value in enumerate(results))


def accepts_nans(fmt, wanted):
    def accepts(actual):
        parts = [
            (actual >> low & fmt.mask, wanted >> low & fmt.mask) for low in range(0, 128, fmt.width)
        ]
        return all(
            agrees(fmt, got, want, want, False) or (Float(fmt, got).nan and Float(fmt, want).nan)
            for got, want in parts
        )

    return accepts


def make_case(target, rng, match, data_format, kind):
    typed, action, d16, high, channels = match.groups()
    widths = [int(width) for width in reversed(DATA_FORMATS[data_format].split("_"))]
    fmt, size, shift = F16 if d16 else F32, sum(widths) // 8, 16 if high else 0
    dwords = (len(channels) * fmt.width + 31) // 32
    wave, addressing = (
        Wave.random(rng, memory=True, lanes=target.lanes),
        Addressing.random(target, rng, size, action == "load", may_swizzle=False),
    )
    resource = addressing.resource
    if not typed:
        resource.format = format_bits(target)[data_format, kind]
        if action == "load":
            resource.selects = tuple(rng.choices((0, 1, *range(4, 4 + len(widths))), k=4))
        else:
            resource.selects = tuple(rng.sample(range(4, 8), 4))
    if not addressing.indexes:
        resource.records -= resource.records % size
    if typed and action == "load" and len(channels) == 4 > len(widths):
        # No source says whether a missing alpha is 0 or 1 out of range.
        resource.check = RAW
        resource.records, addressing.offsets = (
            0xFFFFFFFF,
            [offset & 0xFFFF for offset in addressing.offsets],
        )
    operands, modifiers = addressing.install(wave)
    locations = {lane: addressing.locate(lane, size, size) for lane in wave.active}
    elements = dict.fromkeys(locations, 0)
    for lane in locations if action == "store" else ():
        data, given = 0, []
        for index, select in enumerate(resource.selects):
            width = widths[min(select - 4, len(widths) - 1)]
            if index < len(channels):
                value, bits = storable(rng, width, kind, fmt)
                data |= value << shift + fmt.width * index
                given.append(bits)
            else:  # LLVM's default-component-zero and default-component-broadcast.
                bits = given[0] if target.generation == 12 else 0
            elements[lane] |= bits << sum(widths[: select - 4]) if select - 4 < len(widths) else 0
        wave.set(DATA, lane, data, dwords)
    after = wave.copy()
    for lane, location in locations.items():
        if action == "store":
            location.write(after, elements[lane])
            continue
        value = load(
            target,
            wave,
            location,
            lane,
            (widths, kind, fmt, resource.selects[: len(channels)], shift),
        )
        after.set(DATA, lane, value, dwords)
        if kind == "FLOAT":
            after.tolerances.append(
                ("v", DATA, dwords, lane, accepts_nans(fmt, after.get(DATA, lane, dwords)))
            )
    named = format_text(target, data_format, kind)
    text = f"{match[0]} {register_name('v', DATA, dwords)}, {operands} "
    return Case(text + (f"{named} {modifiers}" if typed else f"{modifiers} ; {named}"), wave, after)


def cases(target, mnemonic, rng):
    match = NAME.fullmatch(mnemonic)
    for data_format, name in DATA_FORMATS.items():
        widths = [int(width) for width in name.split("_")]
        kinds = number_formats(widths, d16=bool(match[3]))
        kinds = [kind for kind in kinds if (data_format, kind) in format_bits(target)]
        # On gfx12 the first component stands for the missing ones, so it must suit any channel.
        repeats = match[2] == "store" and target.generation == 12 and len(match[5]) < 4
        if kinds and not (repeats and len(set(widths)) > 1):
            for kind in rng.sample(kinds, 1 if match[2] == "load" else min(2, len(kinds))):
                yield make_case(target, rng, match, data_format, kind)
