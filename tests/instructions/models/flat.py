"""Flat, global and scratch instructions."""

from instructions.harness.machine import LDS_APERTURE, SCRATCH_APERTURE

from .accesses import ADDRESS, Access, Bytes, Transfer, fill_active, slots
from .wave import LANES, M0, MEMORY, MEMORY_BYTES, Case, Wave

LDS_BYTES = 2048
PRIVATE_DWORDS = 12


def memory_starts(rng, transfer, limit):
    size = transfer.access.size
    skew = 0 if transfer.access.atomic else rng.choice((0, 0, 0, rng.randrange(16)))
    return [skew + slot * size for slot in slots(rng, (limit - 16) // size, transfer.may_collide)]


def private_starts(rng, access):
    unit = rng.choice((min(access.size, 4),) * 3 + (1,))
    choices = range(0, 4 * PRIVATE_DWORDS - access.size + 1, unit)
    return rng.choice(([rng.choice(choices)] * LANES, rng.choices(choices, k=LANES)))


def global_address(rng, wave, starts, offset):
    """The text of the vector and the scalar address."""
    if rng.random() < 0.5:
        fill_active(wave, ADDRESS, [MEMORY + start - offset for start in starts], 2)
        return "v[0:1]", "off"
    # The vector offset is unsigned.
    distance = rng.choice((0, 0x9000_0000))
    wave.set_scalar(4, MEMORY - offset - distance, 2)
    fill_active(wave, ADDRESS, [start + distance for start in starts])
    return "v0", "s[4:5]"


def locate_global(target, rng, wave, transfer):
    starts, offset = (
        memory_starts(rng, transfer, MEMORY_BYTES),
        rng.choice((0, rng.randrange(-target.offset_reach, target.offset_reach))),
    )
    locations = [Bytes.span("memory", start, transfer.access.size) for start in starts]
    return locations, *global_address(rng, wave, starts, offset), offset


def locate_scratch(target, rng, wave, transfer):
    starts = private_starts(rng, transfer.access)
    offset = rng.choice((0, rng.randint(-64, min(starts))))
    locations = [
        Bytes.private(lane, start, transfer.access.size) for lane, start in enumerate(starts)
    ]
    uniform = len(set(starts)) == 1
    if uniform and (target.architected_scratch or target.family == "rdna2") and rng.random() < 0.3:
        return locations, "off", "off", starts[0]
    if target.architected_scratch and rng.random() < 0.4:
        wave.s[4] = rng.randint(0, min(starts) - offset)
        fill_active(wave, ADDRESS, [start - offset - wave.s[4] for start in starts])
        return locations, "v0", "s4", offset
    if uniform and rng.random() < 0.6:
        wave.s[4] = starts[0] - offset
        return locations, "off", "s4", offset
    fill_active(wave, ADDRESS, [start - offset for start in starts])
    return locations, "v0", "off", offset


def locate_flat(target, rng, wave, transfer):
    """Each lane may be in a different aperture."""
    access = transfer.access
    spaces = {
        "memory": (MEMORY, memory_starts(rng, transfer, MEMORY_BYTES)),
        "lds": (LDS_APERTURE, memory_starts(rng, transfer, LDS_BYTES)),
    }
    if not access.atomic:
        spaces["private"] = SCRATCH_APERTURE, private_starts(rng, access)
    parts = rng.choice(([rng.choice(list(spaces))] * LANES, rng.choices(list(spaces), k=LANES)))
    # Hardware picks the aperture before it adds the offset.
    offset = rng.randint(
        0,
        min(
            target.offset_reach - 1 if part == "memory" else min(spaces[part][1]) for part in parts
        ),
    )
    locations, addresses = [], []
    for lane, part in enumerate(parts):
        base, start = spaces[part][0], spaces[part][1][lane]
        private = part == "private"
        locations.append(
            Bytes.private(lane, start, access.size)
            if private
            else Bytes.span(part, start, access.size)
        )
        addresses.append(base + start - offset)
    fill_active(wave, ADDRESS, addresses, 2)
    return locations, "v[0:1]", None, offset


LOCATORS = {"flat": locate_flat, "global": locate_global, "scratch": locate_scratch}


def load_into_lds(target, rng, wave, access, locations, offset):
    """From M0 + offset, each lane has a dword, or four if it loads more."""
    start, stride = 4 * rng.randrange(64), 4 if access.size <= 4 else 16
    wave.s[M0] = start
    after = wave.copy()
    for lane in wave.active:
        value = access.loaded(target, 0, locations[lane].read(wave))
        Bytes.span("lds", start + offset + stride * lane, 4 * access.dwords).write(after, value)
    return after


def can_load_into_lds(target, access):
    return (
        target.generation < 11
        and access.action == "load"
        and (access.size <= 4 or (target.family == "cdna4" and access.size >= 12))
        and access.half is None
    )


def direct_case(target, mnemonic, rng, access):
    wave = Wave.random(rng, lds=LDS_BYTES, private=PRIVATE_DWORDS, memory=True, lanes=target.lanes)
    if mnemonic.startswith("scratch_"):
        starts, offset = [4 + start % 32 for start in private_starts(rng, access)], 4
        fill_active(wave, ADDRESS, [start - offset for start in starts])
        vector, scalar = "v0", "off"
        locations = [Bytes.private(lane, start, access.size) for lane, start in enumerate(starts)]
    else:
        starts = memory_starts(rng, Transfer.random(target, rng, access), MEMORY_BYTES)
        offset = 4 * rng.randrange(64)
        vector, scalar = global_address(rng, wave, starts, offset)
        locations = [Bytes.span("memory", start, access.size) for start in starts]
    after = load_into_lds(target, rng, wave, access, locations, offset)
    operands = f"{vector}, {scalar} offset:{offset}"
    if target.family in ("cdna3", "cdna4"):
        return Case(f"{mnemonic.replace('_load_', '_load_lds_')} {operands}", wave, after)
    return Case(f"{mnemonic} {operands} lds", wave, after)


def cases(target, mnemonic, rng):
    access, segment = Access.parse(mnemonic), mnemonic.partition("_")[0]
    for _ in range(12):
        transfer = Transfer.random(target, rng, access)
        spaces = {} if segment == "global" else {"private": PRIVATE_DWORDS, "lds": LDS_BYTES}
        wave = Wave.random(rng, agprs=target.agprs, memory=True, lanes=target.lanes, **spaces)
        locations, vector, scalar, offset = LOCATORS[segment](target, rng, wave, transfer)
        operands = [
            transfer.returns and transfer.result_text,
            vector,
            access.action != "load" and transfer.data_text,
            scalar,
        ]
        glc = " glc" if (transfer.returns if access.atomic else rng.getrandbits(1)) else ""
        text = f"{mnemonic} {', '.join(filter(None, operands))} offset:{offset}{glc}"
        yield Case(text, wave, transfer.run(target, rng, wave, locations))
    direct = segment == "global" or (segment == "scratch" and access.size <= 4)
    if direct and can_load_into_lds(target, access):
        yield from (direct_case(target, mnemonic, rng, access) for _ in range(4))
