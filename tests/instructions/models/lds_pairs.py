"""The ds_*_src2 instructions, as the GCN manuals describe them."""

import dataclasses

from . import lds
from .accesses import ADDRESS, Bytes
from .wave import LANES, Case, Wave

PATTERN = r"ds_\w+_src2_\w+"
HALF = lds.LDS_BYTES // 2


def cases(target, mnemonic, rng):
    access = lds.parse(target, lds.NAME.fullmatch(mnemonic.replace("_src2", "")))
    if access.action == "store":
        access = dataclasses.replace(access, action="swap")
    for in_register in (False, True) * 4:
        wave = Wave.random(rng, lds=lds.LDS_BYTES, lanes=target.lanes)
        size, first = access.size, rng.choice((0, HALF))
        starts = rng.sample(range(first, first + HALF, size), LANES)
        distance, results = HALF - 2 * first, []
        for lane in wave.active:
            to, old = Bytes.span("lds", starts[lane], size), access.sample(rng)
            data = access.operands(rng, old) % (1 << 8 * size)
            to.write(wave, old)
            Bytes.span("lds", starts[lane] + distance, size).write(wave, data)
            wave.set(ADDRESS, lane, starts[lane] | distance // 4 * in_register << 17)
            results.append((to, access.stored(old, data)))
        after = wave.copy()
        for to, value in results:
            to.write(after, value)
        offset = 0x8000 | rng.getrandbits(15) if in_register else distance // 4 & 0x7FFF
        yield Case(f"{mnemonic} v0 offset:{offset}", wave, after)
