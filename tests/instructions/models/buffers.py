"""Buffer resources, their addressing and range checks, and the instructions without formats."""

from dataclasses import dataclass

from instructions.harness.targets import Target

from . import flat
from .accesses import ADDRESS, DATA, RESULT, Access, Bytes, Transfer, fill_active, slots
from .wave import LANES, M0, MEMORY, Case, Wave, register_name

IDENTITY = (4, 5, 6, 7)
# RDNA's range checks.
INDEX_AND_OFFSET, INDEX, EMPTY, RAW = range(4)


@dataclass
class Resource:
    target: Target
    start: int  # In the wave's memory.
    records: int
    stride: int = 0
    index_stride: int = 0  # Not 0 when swizzled.
    add_lane: bool = False
    selects: tuple = IDENTITY
    format: int = 0x14  # The bits from 12 on.
    check: int = RAW
    element: int = 4

    @property
    def bits(self):
        swizzle = 1 << 63 | self.index_stride.bit_length() - 4 << 117 if self.index_stride else 0
        if swizzle and self.target.generation > 10:
            swizzle ^= 1 << 62 if self.element == 16 else 3 << 62
        selects = sum(select << 3 * channel for channel, select in enumerate(self.selects))
        # With `add_lane`, the data format's bits extend the stride.
        last = selects | (1 << 23 if self.add_lane else self.format << 12)
        last |= self.check << 28 if self.target.generation > 9 else 0
        return MEMORY + self.start | self.stride << 48 | swizzle | self.records << 64 | last << 96

    def place(self, index, offset):
        if not self.index_stride:
            return self.start + index * self.stride + offset
        group, member = divmod(index, self.index_stride)
        return (
            self.start
            + (group * self.stride + offset // self.element * self.element) * self.index_stride
            + member * self.element
            + offset % self.element
        )

    def admits(self, index, offset, size, scalar):
        """RDNA's range check. The scalar offset counts only in a raw buffer."""
        swizzled = self.index_stride and self.stride and self.target.generation > 10
        if self.check == INDEX_AND_OFFSET or (self.check == RAW and swizzled):
            return index < self.records and offset + size <= self.stride
        if self.check != RAW:
            return (index if self.check == INDEX else 0) < self.records
        if self.index_stride and self.target.generation == 10:
            offset = self.place(index, offset) - self.start
        return scalar + offset + size <= self.records


@dataclass
class Addressing:
    """A resource, and each lane's index and offset into it."""

    resource: Resource
    indexes: list | None
    offsets: list
    immediate: int
    scalar: int

    @classmethod
    def random(cls, target, rng, size, may_collide, may_swizzle):
        start, scalar = 8 * rng.randrange(256), rng.choice((0, 16, 8 * rng.randrange(64)))
        kind = rng.choice(("raw", "raw", "structured", "swizzled" if may_swizzle else "structured"))
        if kind == "raw":
            offsets = [slot * size for slot in slots(rng, 256, may_collide)]
            # A limit in mid-element splits an access of several dwords.
            split = rng.choice(offsets) + (
                4 * rng.randrange(size // 4) if size > 4 and size % 4 == 0 else 0
            )
            resource, indexes = (
                Resource(target, start, rng.choice((0, 0xFFFFFFFF, 256 * size, split, split))),
                None,
            )
            if resource.records != 0xFFFFFFFF and rng.random() < 0.5:
                # Libraries switch lanes off with huge offsets.
                for lane in rng.sample(range(LANES), 8):
                    offsets[lane] += 0x8000_0000
            elif rng.random() < 0.3:
                resource.check = rng.choice((INDEX_AND_OFFSET, INDEX, EMPTY))
        else:
            stride = 32 if size != 12 else 24
            offsets = [size * rng.randrange(stride // size) for _ in range(LANES)]
            offsets = rng.choice((offsets, offsets[:1] * LANES))
            indexes = slots(rng, 128, may_collide)
            resource = Resource(target, start, rng.choice((0, 128, rng.choice(indexes))), stride)
            resource.check = rng.randrange(4)
            if kind == "structured" and target.generation > 9 and rng.random() < 0.3:
                # Each lane reaches into the next record.
                offsets = [offset + stride * (offsets[0] % 3 == 0) for offset in offsets]
            if kind == "swizzled":
                resource.index_stride = rng.choice((8, 16, 32, 64))
                resource.element = rng.choice((4, 16)) if target.generation > 10 else 4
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
            offset = first + byte // piece * piece
            if resource.target.generation > 9:
                inside = resource.admits(index, offset, piece, self.scalar)
            elif self.indexes:
                inside = index < resource.records
            else:
                inside = self.scalar + offset + piece <= resource.records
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
        if self.resource.target.generation == 12:
            scalar = "s8" if self.scalar else "null"
        return f"{vector}, s[4:7], {scalar}", " ".join([*columns, f"offset:{self.immediate}"])


def make_case(target, mnemonic, rng, access, into_lds):
    wave = Wave.random(
        rng, agprs=target.agprs, memory=True, lds=flat.LDS_BYTES * into_lds, lanes=target.lanes
    )
    transfer = Transfer.random(target, rng, access)
    addressing = Addressing.random(
        target, rng, access.size, transfer.may_collide, may_swizzle=access.size <= 4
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
    after = transfer.run(target, rng, wave, locations)
    if access.action == "load" and target.generation > 9 and rng.random() < 0.15:
        # A further register says that the page was resident.
        transfer.result, status = RESULT - 4, RESULT - 4 + access.dwords
        after = transfer.run(target, rng, wave, locations)
        fill_active(after, status, [0] * LANES)
        data, modifiers = f"v[{transfer.result}:{status}]", modifiers + " tfe"
    return Case(f"{mnemonic} {data}, {operands} {modifiers}", wave, after)


def private_case(target, mnemonic, rng, access):
    """Compilers reach private memory through the resource that the kernel is given."""
    wave, transfer = (
        Wave.random(rng, agprs=target.agprs, private=flat.PRIVATE_DWORDS, lanes=target.lanes),
        Transfer.random(target, rng, access),
    )
    frame, offset = 4 * rng.randrange(4), 4 * rng.randrange(4)
    starts = [access.size * rng.randrange(16 // access.size) for _ in range(LANES)]
    # A stack pointer counts the bytes of the whole wave.
    wave.s[8] = frame * target.lanes
    fill_active(wave, ADDRESS, starts)
    locations = [
        Bytes.private(lane, frame + offset + start, access.size)
        for lane, start in enumerate(starts)
    ]
    data = transfer.result_text if access.action == "load" else transfer.data_text
    text = f"{mnemonic} {data}, v0, s[88:91], s8 offen offset:{offset}"
    return Case(text, wave, transfer.run(target, rng, wave, locations))


def cases_from_lds(target, mnemonic, rng):
    """Linux's trap handler for gfx9 saves LDS so: each lane has a dword, from M0 + offset."""
    for _ in range(12):
        wave = Wave.random(rng, memory=True, lds=flat.LDS_BYTES, lanes=target.lanes)
        resource = Resource(target, 8 * rng.randrange(64), 0xFFFFFFFF, stride=4, add_lane=True)
        wave.s[M0], offset, wave.s[8] = (4 * rng.randrange(64) for _ in range(3))
        wave.set_scalar(4, resource.bits, 4)
        after = wave.copy()
        for lane in wave.active:
            value = Bytes.span("lds", wave.s[M0] + offset + 4 * lane, 4).read(wave)
            Bytes.span("memory", resource.place(lane, offset) + wave.s[8], 4).write(after, value)
        yield Case(f"{mnemonic} s[4:7], s8 offset:{offset} lds", wave, after)


def cases(target, mnemonic, rng):
    access = Access.parse(mnemonic)
    yield from (make_case(target, mnemonic, rng, access, into_lds=False) for _ in range(14))
    if flat.can_load_into_lds(target, access):
        yield from (make_case(target, mnemonic, rng, access, into_lds=True) for _ in range(6))
    if not access.atomic and access.size <= 4 and not target.architected_scratch:
        yield from (private_case(target, mnemonic, rng, access) for _ in range(3))
