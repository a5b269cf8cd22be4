"""Transposing LDS reads, and the swaps of rows of lanes."""

import re

from .accesses import Bytes
from .small_floats import pack, unpack
from .wave import Case, Wave, register_name

PATTERN = r"ds_read_b\d+_tr_b\d+|v_permlane\d+_swap_b32"
BYTES = 4096


def transpose(mnemonic, rng):
    """Every 16 lanes load a matrix with a column for each of them, in order of rows."""
    bits, width = map(int, re.findall(r"_b(\d+)", mnemonic))
    wave, offset, result = Wave.random(rng, lds=BYTES), 16 * rng.randrange(8), rng.choice((0, 8))
    wave.exec = (1 << wave.lanes) - 1
    starts = rng.choices(range(offset, BYTES, 16), k=wave.lanes)
    wave.fill(0, [start - offset for start in starts])
    loaded = [Bytes.span("lds", start, bits // 8).read(wave) for start in starts]
    items = [unpack(each, width, bits // width) for each in loaded]
    after = wave.copy()
    for lane in range(wave.lanes):
        matrix = [item for part in items[lane & ~15 :][:16] for item in part]
        after.set(result, lane, pack(matrix[lane % 16 :: 16], width), bits // 32)
    text = f"{mnemonic} {register_name('v', result, bits // 32)}, v0 offset:{offset}"
    return Case(text, wave, after)


def swap(mnemonic, rng):
    distance, wave = int(mnemonic[10:12]), Wave.random(rng)
    wave.exec = (1 << wave.lanes) - 1
    after, second = wave.copy(), rng.choice((1, 2, 2))
    for lane in range(wave.lanes):
        if not lane & distance:
            after.set(second, lane, wave.get(1, lane + distance))
            after.set(1, lane + distance, wave.get(second, lane))
    return Case(f"{mnemonic} v1, v{second}", wave, after)


def cases(_target, mnemonic, rng):
    make = swap if "swap" in mnemonic else transpose
    return [make(mnemonic, rng) for _ in range(6)]
