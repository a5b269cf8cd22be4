"""Local data share instructions."""

import re

from .accesses import ADDRESS, DATA, RESULT, Access, Bytes, Transfer, fill_active, slots
from .wave import LANES, M0, Case, Wave, register_name

LDS_BYTES = 5120  # Whole blocks, on every target.
NAME = re.compile(
    r"ds_(cond_sub|sub_clamp|pk_add|[a-z]+(?:32)?)(2|2st64)?(_rtn)?_([buif]|bf)(\d+)(_d16)?(_hi)?"
)
ACTIONS = {"read": "load", "write": "store", "wrxchg": "swap", "sub_clamp": "csub"}
TWO_OPERANDS = ("mskor", "cmpst", "fcmpst", "cmpswap", "fcmpswap", "wrap")


def locate(start, size):
    return Bytes("lds", range(start, start + size) if start < LDS_BYTES else [None] * size)


def parse(target, match):
    name, _, _, kind, width, d16, high = match.groups()
    if name == "cmpst" and target.generation > 10:
        # Its operands changed places along with its name.
        name = "cmpswap"
    if kind == "bf":
        return Access("fpk_add_bf16", 4)
    prefix = {"f": "f", "i": "s", "u": "u"}[kind] if kind == "f" or name in ("min", "max") else ""
    action = ACTIONS.get(name, prefix + name)
    return Access(
        action,
        4 if name == "pk_add" else int(width) // 8,
        action == "load" and kind == "i",
        d16 and (16 if high else 0),
    )


def single(target, rng, wave, match):
    access = parse(target, match)
    transfer = Transfer.random(target, rng, access)
    transfer.returns = access.action == "load" or bool(match[3])
    size = 16 if access.size == 12 else access.size
    skew = 0 if access.atomic else rng.choice((0, 0, 0, rng.randrange(16)))
    starts = [
        skew + slot * size for slot in slots(rng, LDS_BYTES // size - 16, transfer.may_collide)
    ]
    if rng.random() < 0.3:
        for lane in rng.sample(range(LANES), 9):
            starts[lane] += rng.choice((LDS_BYTES, 0x8000))
    # Compilers let the register go below zero when the offset brings it back.
    offset = size * rng.choice(
        (0, rng.randint(0, min(starts) // size), rng.randrange(0x8000 // size))
    )
    fill_active(wave, ADDRESS, [start - offset for start in starts])
    operands = (
        [transfer.result_text] * transfer.returns
        + ["v0"]
        + [register_name(transfer.bank, DATA, access.dwords)] * (access.action != "load")
    )
    if access.action in TWO_OPERANDS:
        operands.append(register_name(transfer.bank, DATA + access.dwords, access.dwords))
    after = transfer.run(target, rng, wave, [locate(start, access.size) for start in starts])
    return f"{match[0]} {', '.join(operands)} offset:{offset}", after


def double(target, rng, wave, match):
    access, bank = parse(target, match), rng.choice(target.memory_banks)
    size, dwords = access.size, access.dwords
    result = rng.choice((ADDRESS, RESULT, DATA))
    step = size * (64 if "st64" in match[2] else 1)
    if step == size:
        first = rng.randrange(200)
        offsets = rng.sample((first, first + rng.choice((1, 3, 33))), 2)
        starts = [slot * 2 * size for slot in slots(rng, 128, access.action == "load")]
    else:
        offsets = rng.sample(range(7), 2)
        starts = [slot * size for slot in slots(rng, LANES, access.action == "load")]
    fill_active(wave, ADDRESS, starts)
    after = wave.copy()
    for lane in wave.active:
        for index, offset in enumerate(offsets):
            location = locate(starts[lane] + offset * step, size)
            if access.action != "store":
                after.set(result + index * dwords, lane, location.read(wave), dwords, bank)
            if access.action != "load":
                location.write(after, wave.get(DATA + 4 * index, lane, dwords, bank))
    operands = [register_name(bank, result, 2 * dwords)] * (access.action != "store") + ["v0"]
    operands += [
        register_name(bank, DATA + 4 * index, dwords) for index in (0, 1) if access.action != "load"
    ]
    return f"{match[0]} {', '.join(operands)} offset0:{offsets[0]} offset1:{offsets[1]}", after


def by_thread(_target, mnemonic, rng, wave):
    wave.s[M0], offset = 4 * rng.randrange(256), 4 * rng.randrange(256)
    after = wave.copy()
    for lane in wave.active:
        location = locate(wave.s[M0] + offset + 4 * lane, 4)
        if "read" in mnemonic:
            after.set(1, lane, location.read(wave))
        else:
            location.write(after, wave.get(1, lane))
    return f"{mnemonic} v1 offset:{offset}", after


def counter(_target, mnemonic, rng, wave):
    wave.s[M0], offset = 4 * rng.randrange(256), 4 * rng.randrange(256)
    after, location = wave.copy(), locate(wave.s[M0] + offset, 4)
    old = location.read(wave)
    location.write(after, old + len(wave.active) * (1 if mnemonic == "ds_append" else -1))
    fill_active(after, 1, [old] * LANES)
    return f"{mnemonic} v1 offset:{offset}", after


def gather(wave, register, sources, fetch_inactive=False):
    """Inactive lanes give zero."""
    after, active = wave.copy(), range(LANES) if fetch_inactive else wave.active
    fill_active(
        after, register, [wave.get(DATA, source) if source in active else 0 for source in sources]
    )
    return after


def permute(target, mnemonic, rng, wave):
    offset, result = rng.choice((0, 4 * rng.randrange(0x4000))), rng.choice((ADDRESS, DATA, RESULT))
    reach = 32 if target.generation in (10, 11) else target.lanes
    named = [
        lane // reach * reach + (wave.get(ADDRESS, lane) + offset) // 4 % reach
        for lane in range(LANES)
    ]
    if mnemonic == "ds_permute_b32":
        # Of the lanes that push to one place, the highest wins.
        pushers = {named[lane]: lane for lane in wave.active}
        named = [pushers.get(lane) for lane in range(LANES)]
    return f"{mnemonic} v{result}, v0, v4 offset:{offset}", gather(
        wave, result, named, "_fi_" in mnemonic
    )


def swizzled_lane(pattern, lane):
    mask, column = pattern & 31, lane & 31
    if pattern >= 0xE000:
        column = int(f"{column:05b}"[::-1], 2) >> mask.bit_count() | column & mask
    elif pattern >= 0xC000:
        distance = (pattern >> 5 & 31) * (-1 if pattern & 0x400 else 1)
        column = column & mask | (column + distance) & ~mask & 31
    elif pattern >= 0x8000:
        column = column & ~3 | pattern >> 2 * (column & 3) & 3
    else:
        column = (column & mask | pattern >> 5 & 31) ^ pattern >> 10 & 31
    return lane & 32 | column


def swizzle(_target, mnemonic, rng, wave):
    fft, rotate, quad = (
        0xE000 | rng.choice((0, 16, 24, 31)),
        0xC000 | rng.getrandbits(11),
        0x8000 | rng.getrandbits(8),
    )
    pattern, result = (
        rng.choice((fft, rotate, quad, rng.getrandbits(15))),
        rng.choice((DATA, RESULT)),
    )
    sources = [swizzled_lane(pattern, lane) for lane in range(LANES)]
    return f"{mnemonic} v{result}, v4 offset:{pattern}", gather(wave, result, sources)


SPECIAL = {
    "ds_read_addtid_b32": by_thread,
    "ds_write_addtid_b32": by_thread,
    "ds_append": counter,
    "ds_consume": counter,
    "ds_permute_b32": permute,
    "ds_bpermute_b32": permute,
    "ds_bpermute_fi_b32": permute,
    "ds_swizzle_b32": swizzle,
}


def cases(target, mnemonic, rng):
    for _ in range(32 if mnemonic in SPECIAL else 10):
        wave = Wave.random(rng, agprs=target.agprs, lds=LDS_BYTES, lanes=target.lanes)
        if mnemonic in SPECIAL:
            text, after = SPECIAL[mnemonic](target, mnemonic, rng, wave)
        else:
            match = NAME.fullmatch(mnemonic)
            text, after = (double if match[2] else single)(target, rng, wave, match)
        yield Case(text, wave, after)
