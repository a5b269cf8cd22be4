"""Scalar loads, stores and atomics."""

from .accesses import Access, Bytes
from .buffers import Resource
from .wave import M0, MEMORY, Case, Wave, register_name


def choose_offset(rng, wave, scale, signed):
    """The text of the offset, and its bytes. A register counts in units of `scale`."""
    immediate, register = 8 * rng.randint(-64 * signed, 64), rng.choice((2, M0))
    wave.s[register] = 8 * rng.randrange(4 if scale > 1 else 64)
    name, amount = register_name("s", register), scale * wave.s[register]
    return rng.choice(
        [
            (hex(immediate), immediate),
            (name, amount),
            (f"{name} offset:{abs(immediate)}", amount + abs(immediate)),
        ]
    )


def make_case(target, mnemonic, rng, access):
    wave, buffered = (
        Wave.random(rng, vgprs=0, memory=True, lanes=target.lanes),
        "_buffer_" in mnemonic,
    )
    offset_text, offset = choose_offset(
        rng, wave, 64 if "_scratch_" in mnemonic else 1, signed=not buffered
    )
    start = 8 * rng.randrange(64, 640)
    if access.size < 4:
        start += access.size * rng.randrange(4)
    places = list(range(start + offset, start + offset + access.size))
    if buffered:
        split = offset + (0 if access.atomic else 4 * rng.randrange(access.dwords))
        resource = Resource(target, start, rng.choice((0, split, 4096, 4096, 4096)))
        wave.set_scalar(4, resource.bits, 4)
        places = [place if place - start < resource.records else None for place in places]
    else:
        # The lowest bits of an address are ignored.
        wave.set_scalar(4, MEMORY + start + rng.choice((0, 0, 0, min(access.size, 4) - 1)), 2)
    location = Bytes("memory", places)
    data = rng.choice((4, 16)) if access.action == "load" else 16
    if access.atomic:
        location.write(wave, old := access.sample(rng))
        wave.set_scalar(data, access.operands(rng, old), 2 * access.dwords)
    after, old, glc = wave.copy(), location.read(wave), rng.getrandbits(1)
    if access.action != "load":
        location.write(after, access.stored(old, wave.scalar(data, access.data_dwords)))
    if access.action == "load" or (access.atomic and glc):
        after.set_scalar(data, access.loaded(target, 0, old), access.dwords)
    operands = (
        register_name("s", data, access.data_dwords),
        register_name("s", 4, 4 if buffered else 2),
        offset_text,
    )
    written = "\ns_dcache_wb" * (access.action != "load")
    return Case(f"{mnemonic} {', '.join(operands)}{' glc' * glc}{written}", wave, after)


def cases(target, mnemonic, rng):
    return [make_case(target, mnemonic, rng, Access.parse(mnemonic)) for _ in range(10)]
