"""Random programs of the kind that the specialiser guesses about.

Most values start from the work-item's id, so addresses are linear in some waves and not in others.
Lanes pass values through LDS and global memory with no barrier, in branches and loops.
"""

import struct

from instructions.harness import assembler, dialect
from instructions.harness.machine import Launch, Region

# The middle of the data lies at a multiple of 4 GiB, so addresses carry in some lanes.
DATA_BYTES = 0x8000
DATA = 0x7F13_0000_0000 - DATA_BYTES // 2
OUTPUT = 0x7F20_0000_0000
WORKGROUPS = 6
SHAPES = ((64, 1), (32, 1), (16, 4), (8, 8), (32, 2), (4, 16), (40, 1), (12, 4), (128, 1), (16, 8))
INDEXES = range(1, 8)
VALUES = range(8, 16)
SCALARS = range(12, 20)
SMALL = (0, 1, 1, 2, 2, 3, 4, 4, 5, 8, 15, 16, 17, 31, 32, 63, 64, -1, -4, -16)
LARGE = (255, 256, 0x3FF, 0x400, 0xFFF0, 0xFF_FFFF, 0x7FFF_FFE0, 0xFFFF_FFC0, 0xFFFF_FF00, 68, 1000)
BINARY = (
    *["v_add_u32", "v_sub_u32", "v_subrev_u32", "v_and_b32", "v_or_b32", "v_lshlrev_b32"] * 3,
    *("v_xor_b32", "v_lshrrev_b32", "v_ashrrev_i32", "v_mul_u32_u24", "v_mul_i32_i24"),
    *("v_min_u32", "v_max_u32", "v_min_i32", "v_max_i32"),
    *("v_mul_lo_u32", "v_mul_hi_u32", "v_mul_hi_i32"),
)
TERNARY = (
    *("v_lshl_add_u32", "v_add_lshl_u32", "v_lshl_or_b32", "v_and_or_b32", "v_add3_u32"),
    *("v_mad_u32_u24", "v_bfe_u32", "v_bfe_i32", "v_alignbit_b32", "v_med3_i32"),
)
ON_VALUES = ("v_add_f32", "v_mul_f32", "v_max_f32", "v_xor_b32", "v_add_u32")
LANE_MOVES = ("row_shr:1", "quad_perm:[1,0,3,2]", "row_mirror")
CDNA_MOVES, RDNA_MOVES = ("row_bcast:15", "wave_shr:1"), ("row_share:3", "row_xmask:5")
# By bytes: the endings of a load and a store in memory, and of a read and a write in LDS.
WIDTHS = {
    1: ("sbyte", "byte", "u8", "b8"),
    2: ("ushort", "short", "i16", "b16"),
    4: ("dword", "dword", "b32", "b32"),
    8: ("dwordx2", "dwordx2", "b64", "b64"),
    12: ("dwordx3", "dwordx3", "b96", "b96"),
    16: ("dwordx4", "dwordx4", "b128", "b128"),
}
# s[24:25] is the data, s[28:31] a buffer over part of it, and s[32:35] the private buffer.
START = f"""
    s_mov_b64 s[32:33], s[0:1]
    s_mov_b64 s[34:35], s[2:3]
    s_mov_b64 s[24:25], s[4:5]
    s_mov_b64 s[28:29], s[4:5]
    s_mov_b32 s30, 0x1234
    s_mov_b32 s31, 0x30020000
    s_mov_b32 s23, 16
    s_mov_b64 s[36:37], src_shared_base
    s_mov_b64 s[38:39], 0
    s_mov_bmask vcc, 0
    s_load_dwordx8 s[12:19], s[24:25], 0
    v_and_b32 v1, 0x3ff, v0
    v_bfe_u32 v2, v0, 10, 10
    v_lshl_add_u32 v3, s8, 6, v1
    v_mad_u32_u24 v4, v2, s12, v1
    v_mov_b32 v5, s8
    v_mbcnt_lo_u32_b32 v6, -1, 0
    v_mbcnt_hi_u32_b32 v6, -1, v6
    v_lshlrev_b32 v7, 5, v6
    global_load_dwordx4 v[8:11], v7, s[24:25] offset:256
    global_load_dwordx4 v[12:15], v7, s[24:25] offset:272
    s_mul_i32 s13, s13, s8
    s_mov_b32 s14, s8
    v_mad_u32_u24 v20, v2, s26, v1
    v_lshl_add_u32 v20, s8, 7, v20
    v_lshlrev_b32 v20, 7, v20
    s_mov_b32 s26, {OUTPUT & 0xFFFF_FFFF}
    s_mov_b32 s27, {OUTPUT >> 32}"""


class Generator:
    """v16 to v19 hold addresses. Each level of nesting has four scalars from s40."""

    def __init__(self, target, rng, work_items):
        self.target, self.rng, self.labels = target, rng, 0
        self.single_wave = work_items <= target.lanes
        # The other lanes of a last, partial wave are never written, and hold anything.
        self.written_lanes = work_items % target.lanes or target.lanes
        self.no_offset = "null" if target.generation == 12 else "0"

    def index(self):
        return f"v{self.rng.choice(INDEXES)}"

    def value(self, dwords=1):
        first = self.rng.randrange(VALUES.start, VALUES.stop - dwords + 1, 2 if dwords > 1 else 1)
        return f"v{first}" if dwords == 1 else f"v[{first}:{first + dwords - 1}]"

    def scalar(self):
        return f"s{self.rng.choice(SCALARS)}"

    def small(self):
        return self.rng.choice(SMALL)

    def operand(self):
        return self.rng.choice((self.small, self.small, self.scalar, self.index))()

    def label(self):
        self.labels += 1
        return f"{self.labels}"

    def compare_scalars(self, into="vcc"):
        """It has no vector operand, but still depends on EXEC."""
        relation = self.rng.choice(("lt", "ge", "ne"))
        return f"v_cmp_{relation}_i32 {into}, {self.scalar()}, {self.small()}"

    def compare(self, into="vcc"):
        rng, first = self.rng, ""
        relation, sign = rng.choice(("lt", "le", "gt", "ge", "eq", "ne")), rng.choice("iu")
        other = self.index() if rng.random() < 0.85 else self.value()
        if rng.random() < 0.15:
            return self.compare_scalars(into)
        if rng.random() < 0.2:
            first = f"v_{rng.choice(('min', 'max'))}_{sign}32 v17, {self.index()}, {other}\n"
            other = "v17"
        return f"{first}v_cmp_{relation}_{sign}32 {into}, {self.operand()}, {other}"

    def on_indexes(self):
        rng, to, source = self.rng, self.index(), self.index()
        return rng.choice(
            (
                *[f"{rng.choice(BINARY)} {to}, {self.operand()}, {source}"] * 6,
                f"{rng.choice(BINARY[:6])} {to}, {rng.choice(LARGE):#x}, {source}",
                f"{rng.choice(TERNARY)} {to}, {source}, {self.small()}, {self.operand()}",
                f"v_add_u32 {to}, {self.operand()}, {to}",
                f"v_mov_b32 {to}, {self.operand()}",
                f"v_mov_b32 v7, {source}\nv_mov_b32 v6, 0\nv_ashrrev_i64 v[6:7], 30, v[6:7]",
                f"{self.compare()}\nv_cndmask_b32 {to}, {self.small()}, {source}, vcc",
                f"v_{rng.choice(('add', 'sub'))}_co_u32 {to}, vcc, {self.operand()}, {source}\n"
                f"v_{rng.choice(('addc', 'subb'))}_co_u32 {self.index()}, vcc, 0, {to}, vcc",
                f"v_mad_{rng.choice(('u64_u32', 'i64_i32'))} v[2:3], m[38:39], {source}, "
                f"{self.operand()}, v[4:5]",
                f"v_{rng.choice(('lshlrev_b', 'lshrrev_b', 'ashrrev_i'))}64 v[4:5], "
                f"{self.small()}, v[{rng.choice(('2:3', '4:5', '6:7'))}]",
            )
        )

    def of_target(self):
        """One of the instructions that only some targets have."""
        a, b, pairs = self.value(), self.value(), [self.value(2) for _ in range(3)]
        choices = [
            f"v_pk_mul_f32 {', '.join(pairs)} op_sel:[1,0]",
            f"v_mul_f16 {a}, {self.operand()}, {b}"
            if self.target.generation < 11
            else f"v_mul_f16 {a}.h, {a}.l, {b}.h",
            f"v_permlanex16_b32 {a}, {b}, {self.scalar()}, 3",
            f"v_xor3_b32 {self.index()}, {self.index()}, {self.operand()}, 1",
            f"s_cvt_f32_u32 s15, {self.scalar()}\ns_mul_f32 s15, s15, 0.5\ns_cvt_u32_f32 s15, s15",
            *["v_dual_mov_b32 v2, v3 :: v_dual_add_u32 v3, v2, v1"] * (self.target.lanes == 32),
        ]
        known = dialect.names(self.target.name)
        return self.rng.choice([text for text in choices if text.split()[0] in known])

    def on_values(self):
        rng, to = self.rng, self.value()
        moves = LANE_MOVES + (CDNA_MOVES if self.target.generation == 9 else RDNA_MOVES)
        return rng.choice(
            (
                f"{rng.choice(ON_VALUES)} {to}, {self.operand()}, {self.value()}",
                f"{rng.choice(ON_VALUES)} {to}, {self.value()}, {self.value()}",
                f"v_fma_f64 {self.value(2)}, {self.value(2)}, -{self.value(2)}, {self.value(2)}",
                self.of_target(),
                f"v_add_u32 {to}, {self.index()}, {to} {rng.choice(moves)} "
                f"row_mask:{rng.choice((15, 15, 5))}",
                f"v_swap_b32 {to}, {self.index()}",
                f"ds_bpermute_b32 {to}, {self.index()}, {self.value()}",
                f"v_writelane_b32 {rng.choice((to, self.index()))}, {self.scalar()}, "
                f"{rng.randrange(32)}",
                f"{self.compare('m[38:39]')}\n{self.compare()}\n"
                f"s_{rng.choice(('and', 'or', 'xor', 'andn2'))}_bmask vcc, vcc, m[38:39]\n"
                f"v_cndmask_b32 {to}, {self.index()}, {self.value()}, vcc",
            )
        )

    def on_scalars(self):
        rng, to = self.rng, self.scalar()
        return rng.choice(
            (
                f"s_{rng.choice(('add_i32', 'mul_i32', 'and_b32'))} {to}, {self.scalar()}, "
                f"{self.small()}",
                f"v_readfirstlane_b32 {to}, {self.index()}",
                f"v_readlane_b32 {to}, {self.index()}, {rng.randrange(32) % self.written_lanes}",
                f"s_load_dword {to}, s[24:25], {4 * rng.randrange(16)}",
                f"{self.compare()}\ns_bcnt1_i32_bmask {to}, vcc",
            )
        )

    def address(self, size):
        """Leaves an offset in v16, which seldom lies outside the data."""
        if self.rng.random() < 0.15:
            return f"v_mov_b32 v16, {16 * self.rng.randrange(4)}\n"
        shift = max((size - 1).bit_length() + self.rng.choice((0, 0, 0, 0, 1, 2, -1)), 0)
        lines = f"v_lshlrev_b32 v16, {shift}, {self.index()}\n"
        if self.rng.random() < 0.99:
            lines += f"v_and_b32 v16, {self.rng.choice((0xFFF, 0x3FFF)):#x}, v16\n"
        return lines + f"v_add_u32 v16, {self.rng.choice((0, 0, 0x3F00))}, v16\n" * (size < 12)

    def access(self):
        rng, size = self.rng, self.rng.choice((1, 2, 4, 4, 4, 4, 8, 8, 12, 16))
        load, store, read, write = WIDTHS[size]
        loads, data = rng.random() < 0.55, self.value((size + 3) // 4)
        if loads and size <= 4 and rng.random() < 0.15:
            data = self.index()
        offset = f"offset:{rng.choice((0, 0, size, 4, 64, 256))}"
        verb = f"load_{load}" if loads else f"store_{store}"
        in_lds = f"read_{read}" if loads else f"write_{write}"
        wide = "v_mov_b32 v19, s25\nv_add_co_u32 v18, vcc, s24, v16\n"
        wide += "v_addc_co_u32 v19, vcc, 0, v19, vcc\n"
        shared = "v_mov_b32 v18, v16\nv_mov_b32 v19, s37\n"

        skipped, none = rng.choice((self.no_offset, "s23")), self.no_offset

        def ordered(address):
            return f"{data}, {address}" if loads else f"{address}, {data}"

        return self.address(size) + rng.choice(
            (
                *[f"ds_{in_lds} {ordered('v16')} {offset}"] * 3,
                f"ds_read2_b32 {self.value(2)}, v16 offset0:{rng.randrange(3)} offset1:64",
                f"ds_write2_b32 v16, {self.value()}, {self.index()} offset1:1",
                *[f"global_{verb} {ordered('v16')}, s[24:25] {offset}"] * 2,
                f"{wide}global_{verb} {ordered('v[18:19]')}, off {offset}",
                f"{rng.choice((wide, shared))}flat_{verb} {ordered('v[18:19]')} {offset}",
                f"buffer_{verb} {data}, v16, s[28:31], {skipped} offen {offset}",
                f"buffer_{verb} {data}, off, s[32:35], {none} offset:{size * rng.randrange(4)}",
                f"v_and_b32 v16, 48, v16\nscratch_{verb} {ordered('v16')}, off",
            )
        )

    def atomic(self):
        # An atomic that sees nothing new makes its wave yield, and then the order of waves shows.
        if not self.single_wave:
            return "s_nop 0"
        return (
            f"v_lshlrev_b32 v16, 2, {self.index()}\nv_and_b32 v16, 0xffc, v16\n"
            + self.rng.choice(
                (
                    f"ds_add_rtn_u32 {self.value()}, v16, {self.index()}",
                    f"global_atomic_add v16, {self.value()}, s[24:25]",
                )
            )
        )

    def divergent_branch(self, saved, depth):
        skip, join = self.label(), self.label()
        lines = f"{self.compare()}\ns_and_saveexec_bmask {saved}, vcc\ns_cbranch_execz {skip}f\n"
        lines += f"{self.body(depth)}\n{skip}:\n"
        if self.rng.random() < 0.4:
            lines += (
                f"s_andn2_bmask exec, {saved}, exec\ns_cbranch_execz {join}f\n{self.body(depth)}\n"
            )
        return lines + f"{join}:\ns_or_bmask exec, exec, {saved}"

    def constant_mask(self, saved, depth):
        narrow = f"s_and_saveexec_bmask {saved}, {self.rng.choice((0, 1, -1, -16))}"
        return f"{narrow}\n{self.body(depth)}\ns_mov_bmask exec, {saved}"

    def uniform_branch(self, _saved, depth):
        skip = self.label()
        test = f"s_bitcmp1_b32 {self.scalar()}, {self.rng.randrange(3)}"
        test = self.rng.choice(
            (f"{test}\ns_cbranch_scc1", f"{self.compare_scalars()}\ns_cbranch_vccnz")
        )
        return f"{test} {skip}f\n{self.body(depth)}\n{skip}:"

    def loop(self, saved, depth):
        rng, top, counter, stepped = self.rng, self.label(), f"s{42 + 4 * depth}", self.index()
        lines = f"s_mov_b32 {counter}, {rng.randrange(1, 7)}\ns_mov_bmask {saved}, exec\n{top}:\n"
        lines += self.body(rng.choice((depth, 3, 3)))
        lines += f"\nv_add_u32 {stepped}, {rng.choice((1, 16, 64, self.scalar()))}, {stepped}\n"
        if rng.random() < 0.4:
            lines += f"{self.compare()}\ns_and_bmask exec, exec, vcc\n"
        lines += f"s_sub_u32 {counter}, {counter}, 1\ns_cmp_lg_u32 {counter}, 0\n"
        return lines + f"s_cbranch_scc1 {top}b\ns_mov_bmask exec, {saved}"

    def in_a_walk(self):
        """Mostly what lets the loop run a lane at a time."""
        rng, to, scalar = self.rng, self.value(), self.scalar()
        gather = f"v_and_b32 v16, 0x3ffc, {self.value()}\nglobal_load_dword {to}, v16, s[24:25]"
        sometimes = f"{self.compare()}\ns_and_saveexec_bmask m[38:39], vcc\n{gather}\n"
        return rng.choice(
            (
                *[self.on_indexes()] * 3,
                f"v_{rng.choice(('add', 'sub', 'mul'))}_f32 {to}, {self.value()}, {to}",
                f"v_fma_f32 {to}, {self.value()}, {self.value()}, {to}",
                f"v_fma_f64 {self.value(2)}, {self.value(2)}, -{self.value(2)}, {self.value(2)}",
                f"v_cmp_lt_f32 vcc, {to}, {self.value()}\nv_cndmask_b32 {to}, 1, {to}, vcc",
                f"s_add_i32 {scalar}, {scalar}, {self.small()}\nv_add_u32 {to}, {scalar}, {to}",
                gather,
                f"{sometimes}s_or_bmask exec, exec, m[38:39]",
                rng.choice((self.on_values, self.on_scalars))(),
            )
        )

    def walk(self, saved, depth):
        """Each lane reads a list of its own, whose length is in v21."""
        rng, top, stops = self.rng, self.label(), f"m[{42 + 4 * depth}:{43 + 4 * depth}]"
        size = rng.choice(tuple(WIDTHS))
        body = "\n".join(self.in_a_walk() for _ in range(rng.randrange(4)))
        return f"""v_and_b32 v16, {rng.choice((*[0x1F0] * 20, 0x7FF0))}, {self.value()}
            v_add_u32 v16, 0x3e80, v16
            v_mov_b32 v19, s25
            v_add_co_u32 v18, vcc, s24, v16
            v_addc_co_u32 v19, vcc, 0, v19, vcc
            v_bfe_u32 v21, {self.value()}, 9, {rng.choice((3, 4, 8))}
            s_mov_bmask {saved}, exec
            s_mov_bmask {stops}, {rng.choice((0, 0, 0, 5))}
        {top}: global_load_{WIDTHS[size][0]} {self.value((size + 3) // 4)}, v[18:19], off offset:4
            {body}
            v_add_co_u32 v18, vcc, {size}, v18
            v_addc_co_u32 v19, vcc, 0, v19, vcc
            v_add_u32 v21, -1, v21
            v_cmp_gt_i32 vcc, 1, v21
            s_or_bmask {stops}, vcc, {stops}
            s_andn2_bmask exec, exec, {stops}
            s_cbranch_execnz {top}b
            s_mov_bmask exec, {saved}"""

    def statement(self, depth):
        rng = self.rng
        if depth < 3 and rng.random() < 0.22:
            usual = (self.divergent_branch, self.uniform_branch, self.loop)
            nested = rng.choice((*usual * 3, self.constant_mask, self.walk, self.walk))
            return nested(f"m[{44 + 4 * depth}:{45 + 4 * depth}]", depth + 1)
        kinds = (self.on_indexes, self.access, self.on_values, self.on_scalars, self.atomic)
        return rng.choices(kinds, (10, 10, 5, 3, 1))[0]() if rng.random() < 0.98 else "s_barrier"

    def body(self, depth):
        count = self.rng.randrange(1, 7) if depth else 14
        return "\n".join(self.statement(depth) for _ in range(count))

    def ending(self):
        """Stores only some registers, so that others are dead."""
        names = [f"v{number}" for number in (*INDEXES, *VALUES)] + [f"s{n}" for n in SCALARS]
        stores = (
            f"v_mov_b32 v16, {name}\nglobal_store_dword v20, v16, s[26:27] offset:{4 * place}"
            for place, name in enumerate(names)
            if self.rng.random() < 0.6
        )
        return "\n".join([*stores, "s_endpgm"])


def program(target, rng, shape, depth):
    generator = Generator(target, rng, shape[0] * shape[1])
    clear = "".join(f"scratch_store_dwordx4 off, v[8:11], s38 offset:{16 * n}\n" for n in range(5))
    start = f"{dialect.entry(target, 8)}{dialect.scratch_setup(target)}"
    start += f"\ns_mov_b32 s26, {shape[0]}{START}"
    return dialect.for_lanes(
        target, f"{start}\n{clear}{generator.body(depth)}\n{generator.ending()}"
    )


def random_launches(target, rng, count, short=False):
    """Gives the programs' texts and their launches. The waves of short ones can often be merged."""
    shapes = [rng.choice(SHAPES[-2:] if short else SHAPES) for _ in range(count)]
    texts = [program(target, rng, shape, 2 if short else 0) for shape in shapes]
    launches = []
    for (width, height), code in zip(shapes, assembler.assemble(target, texts), strict=True):
        scalars = struct.pack("<16i", *(rng.choice((*SMALL, 100, 1000, 4096)) for _ in range(16)))
        data = scalars + rng.randbytes(DATA_BYTES - len(scalars))
        launches.append(
            Launch(
                code,
                [Region(DATA, data), Region(OUTPUT, bytes(WORKGROUPS << 14))],
                arguments=DATA,
                user_sgprs=("private_buffer", "arguments", "flat_scratch"),
                grid=(WORKGROUPS * width, height, 1),
                workgroup=(width, height, 1),
                lds_bytes=rng.choice((0x1000, 0x8000)),
                private_bytes=80,
            )
        )
    return texts, launches
