"""The card's arithmetic gives NaNs of its own, whatever came in. Nothing else may differ."""

import re
import struct

# The bytes of each type, and its infinity.
TYPES = {"f16": (2, 0x7C00), "bf16": (2, 0x7F80), "f32": (4, 0x7F80_0000)}
# The high dword of an f64 is the next in memory, and in the next row of a wave's registers.
HIGH_DWORDS = (4, 256)


def types_in(text):
    return tuple(set(re.findall(r"(?<=_)(bf16|f16|f32|f64)", text)))


def is_nan(data, at, size, infinity):
    return int.from_bytes(data[at : at + size], "little") & ~(1 << 8 * size - 1) > infinity


def is_in_f64_nan(data, at):
    places = [(at - step, at) for step in HIGH_DWORDS] + [(at, at + step) for step in HIGH_DWORDS]
    words = [data[low : low + 4] + data[high : high + 4] for low, high in places if low >= 0]
    numbers = [struct.unpack("<d", word)[0] for word in words if len(word) == 8]
    return any(number != number for number in numbers)


def with_payloads_of(wanted, got, types):
    """`got`, with the bytes of `wanted` wherever both have a NaN of one of the types."""
    result = bytearray(got)
    for at in range(0, len(got) if got != wanted else 0, 2):
        if got[at : at + 2] == wanted[at : at + 2]:
            continue
        both = [
            is_in_f64_nan(got, at & ~3) and is_in_f64_nan(wanted, at & ~3)
            if name == "f64"
            else all(is_nan(data, at & -TYPES[name][0], *TYPES[name]) for data in (got, wanted))
            for name in types
        ]
        if any(both):
            result[at : at + 2] = wanted[at : at + 2]
    return bytes(result)
