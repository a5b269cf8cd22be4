"""Buffer resources, their addressing and range checks, and the instructions without formats."""

from dataclasses import dataclass

from . import flat
from .accesses import ADDRESS, DATA, Access, Bytes, Transfer, fill_active, slots
from .wave import LANES, MEMORY, Case, Wave, register_name

IDENTITY = (4, 5, 6, 7)


@dataclass
class Resource:
    start: int  # In the wave's memory.
    records: int
    stride: int = 0
    index_stride: int = 0  # Not 0 when swizzled.
    add_lane: bool = False
    selects: tuple = IDENTITY
    data_format: int = 4
    number_format: int = 4

    @property
    def bits(self):
        swizzle = 1 << 63 | self.index_stride.bit_length() - 4 << 117 if self.index_stride else 0
        selects = sum(select << 3 * channel for channel, select in enumerate(self.selects))
        # With `add_lane`, the data format's bits extend the stride.
        last = (
            selects
            | self.number_format << 12
            | (1 << 23 if self.add_lane else self.data_format << 15)
        )
        return MEMORY + self.start | self.stride << 48 | swizzle | self.records << 64 | last << 96

    def place(self, index, offset):
        if not self.index_stride:
            return self.start + index * self.stride + offset
        group, member = divmod(index, self.index_stride)
        return (
            self.start
            + (group * self.stride + offset // 4 * 4) * self.index_stride
            + member * 4
            + offset % 4
        )


@dataclass
class Addressing:
    """A resource, and each lane's index and offset into it."""

    resource: Resource
    indexes: list | None
    offsets: list
    immediate: int
    scalar: int

    @classmethod
    def random(cls, rng, size, may_collide, may_swizzle):
        start, scalar = 8 * rng.randrange(256), rng.choice((0, 16, 8 * rng.randrange(64)))
        kind = rng.choice(("raw", "raw", "structured", "swizzled" if may_swizzle else "structured"))
        if kind == "raw":
            offsets = [slot * size for slot in slots(rng, 256, may_collide)]
            # A limit in mid-element splits an access of several dwords.
            split = rng.choice(offsets) + (
                4 * rng.randrange(size // 4) if size > 4 and size % 4 == 0 else 0
            )
            resource, indexes = (
                Resource(start, rng.choice((0, 0xFFFFFFFF, 256 * size, split, split))),
                None,
            )
            if resource.records != 0xFFFFFFFF and rng.random() < 0.5:
                # Libraries switch lanes off with huge offsets.
                for lane in rng.sample(range(LANES), 8):
                    offsets[lane] += 0x8000_0000
        else:
            stride = 32 if size != 12 else 24
            offsets = [size * rng.randrange(stride // size) for _ in range(LANES)]
            offsets = rng.choice((offsets, offsets[:1] * LANES))
            indexes = slots(rng, 128, may_collide)
            resource = Resource(start, rng.choice((0, 128, rng.choice(indexes))), stride)
            if kind == "swizzled":
                resource.index_stride = rng.choice((8, 16, 32, 64))
                if rng.random() < 0.5:
                    resource.add_lane, resource.records, indexes = True, 0xFFFFFFFF, None
        lowest = min(*offsets, 4095)
        return cls(
            resource, indexes, offsets, rng.choice((0, lowest, rng.randint(0, lowest))), scalar
        )

    def locate(self, lane, size, piece):
        """Each `piece` of bytes is checked by itself. The scalar offset counts as an offset."""
        resource, first = self.resource, self.offsets[lane]
        index = (self.indexes[lane] if self.indexes else 0) + lane * resource.add_lane
        places = []
        for byte in range(size):
            end = self.scalar + first + byte // piece * piece + piece
            inside = index < resource.records if self.indexes else end <= resource.records
            places.append(resource.place(index, first + byte) + self.scalar if inside else None)
        return Bytes("memory", places)

    def install(self, wave):
        """Fills the registers. Returns the text of the operands and that of the modifiers."""
        wave.set_scalar(4, self.resource.bits, 4)
        wave.s[8] = self.scalar
        columns = {
            "idxen": self.indexes,
            "offen": [offset - self.immediate for offset in self.offsets],
        }
        columns = {
            name: column
            for name, column in columns.items()
            if column and (name == "idxen" or any(column))
        }
        for index, column in enumerate(columns.values()):
            fill_active(wave, ADDRESS + index, column)
        vector = register_name("v", ADDRESS, len(columns)) if columns else "off"
        scalar = self.scalar if self.scalar <= 64 else "s8"
        return f"{vector}, s[4:7], {scalar}", " ".join([*columns, f"offset:{self.immediate}"])


def make_case(target, mnemonic, rng, access, into_lds):
    wave = Wave.random(rng, agprs=16, memory=True, lds=flat.LDS_BYTES * into_lds)
    transfer = Transfer.random(rng, access)
    addressing = Addressing.random(
        rng, access.size, transfer.may_collide, may_swizzle=access.size <= 4
    )
    if into_lds:
        addressing.immediate = addressing.immediate % 256 & ~3
    operands, modifiers = addressing.install(wave)
    piece = access.size if access.atomic else min(access.size, 4)
    locations = [addressing.locate(lane, access.size, piece) for lane in range(LANES)]
    if into_lds:
        after = flat.load_into_lds(target, rng, wave, access, locations, addressing.immediate)
        return Case(f"{mnemonic} {operands} {modifiers} lds", wave, after)
    if access.atomic:
        transfer.result = DATA
        modifiers += " glc" * transfer.returns
    data = transfer.result_text if access.action == "load" else transfer.data_text
    return Case(
        f"{mnemonic} {data}, {operands} {modifiers}",
        wave,
        transfer.run(target, rng, wave, locations),
    )


def private_case(target, mnemonic, rng, access):
    """Compilers reach private memory through the resource that the kernel is given."""
    wave, transfer = (
        Wave.random(rng, agprs=16, private=flat.PRIVATE_DWORDS),
        Transfer.random(rng, access),
    )
    frame, offset = 4 * rng.randrange(4), 4 * rng.randrange(4)
    starts = [access.size * rng.randrange(16 // access.size) for _ in range(LANES)]
    # A stack pointer counts the bytes of the whole wave.
    wave.s[8] = frame * LANES
    fill_active(wave, ADDRESS, starts)
    locations = [
        Bytes.private(lane, frame + offset + start, access.size)
        for lane, start in enumerate(starts)
    ]
    data = transfer.result_text if access.action == "load" else transfer.data_text
    text = f"{mnemonic} {data}, v0, s[88:91], s8 offen offset:{offset}"
    return Case(text, wave, transfer.run(target, rng, wave, locations))


def cases(target, mnemonic, rng):
    access = Access.parse(mnemonic)
    yield from (make_case(target, mnemonic, rng, access, into_lds=False) for _ in range(14))
    if flat.can_load_into_lds(access):
        yield from (make_case(target, mnemonic, rng, access, into_lds=True) for _ in range(6))
    if not access.atomic and access.size <= 4:
        yield from (private_case(target, mnemonic, rng, access) for _ in range(3))
