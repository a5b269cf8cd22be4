"""Loads and stores that lay their data out by lane or by register."""

from . import flat
from .accesses import ADDRESS, Access, Bytes, Transfer, fill_active
from .wave import LANES, M0, MEMORY, MEMORY_BYTES, Case, Wave, register_name

PATTERN = r"global_\w+_addtid|\w+_block|global_load_tr_.*"
BLOCK = 32


def by_lane(target, mnemonic, rng):
    wave, start = Wave.random(rng, memory=True, lanes=target.lanes), rng.randrange(4096)
    transfer = Transfer.random(target, rng, Access(mnemonic.split("_")[1], 4))
    offset = rng.randrange(-2048, 2048)
    wave.set_scalar(4, MEMORY + start - offset, 2)
    locations = [Bytes.span("memory", start + 4 * lane, 4) for lane in range(LANES)]
    data = transfer.result_text if transfer.returns else transfer.data_text
    after = transfer.run(target, rng, wave, locations)
    return Case(f"{mnemonic} {data}, s[4:5] offset:{offset}", wave, after)


def block(target, mnemonic, rng):
    loads, private = "_load_" in mnemonic, mnemonic.startswith("scratch")
    wave = Wave.random(rng, vgprs=4 + BLOCK, private=4 + BLOCK, memory=True, lanes=target.lanes)
    wave.s[M0] = rng.choice((wave.s[M0], wave.s[M0], 0, 0xFFFFFFFF))
    first, offset = rng.choice((0, 4)) if loads else 4, 4 * rng.randrange(-8, 1)
    if private:
        starts, vector, scalar = [4 * rng.randrange(4) for _ in range(LANES)], "v0", "off"
        fill_active(wave, ADDRESS, [start - offset for start in starts])
    else:
        starts = rng.sample(range(0, MEMORY_BYTES, 4 * BLOCK), LANES)
        vector, scalar = flat.global_address(rng, wave, starts, offset)
    after = wave.copy()
    for lane in wave.active:
        for index in (index for index in range(BLOCK) if wave.s[M0] >> index & 1):
            start = starts[lane] + 4 * index
            location = Bytes.private(lane, start, 4) if private else Bytes.span("memory", start, 4)
            if loads:
                after.set(first + index, lane, location.read(wave))
            else:
                location.write(after, wave.get(first + index, lane))
    operands = [register_name("v", first, BLOCK), vector][:: 1 if loads else -1]
    return Case(f"{mnemonic} {', '.join(operands)}, {scalar} offset:{offset}", wave, after)


def transposed(target, mnemonic, rng):
    """Each eight lanes name the rows of a tile of 8 by 8 elements, and get its columns."""
    wave, size = Wave.random(rng, memory=True, lanes=target.lanes), 2 if "b128" in mnemonic else 1
    starts, count = rng.sample(range(0, MEMORY_BYTES, 16), LANES), 8 * 32 // target.lanes
    wave.exec = -1
    vector, scalar = flat.global_address(rng, wave, starts, 0)
    after, first, dwords = wave.copy(), rng.choice((0, 4)), count * size // 4
    for lane in wave.active:
        rows = starts[lane % 32 // 8 * 8 + lane // 32 * 4 :][:count]
        column = b"".join(wave.memory[row + lane % 8 * size :][:size] for row in rows)
        after.set(first, lane, int.from_bytes(column, "little"), dwords)
    return Case(f"{mnemonic} {register_name('v', first, dwords)}, {vector}, {scalar}", wave, after)


def cases(target, mnemonic, rng):
    make = by_lane if "addtid" in mnemonic else block if "block" in mnemonic else transposed
    return [make(target, mnemonic, rng) for _ in range(8)]
