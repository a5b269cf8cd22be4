"""Race-free kernels of the usual kinds, with barriers in loops, and what each must compute.

Each work-item starts with its element in v8 and its place in v4, and ends by storing v8 there.
"""

import itertools
import struct

from instructions.models.in_step import ONES

from .racy import TABLE_BYTES, Kernel, Nest

START = f"""
    v_and_b32 v2, 0x3ff, v0
    v_bfe_u32 v3, v0, 10, 10
    v_mul_u32_u24 v1, {{width}}, v3
    v_add_u32 v1, v2, v1
    v_lshlrev_b32 v4, 2, v1
    s_mul_i32 s20, s8, {{size}}
    s_add_i32 s20, s20, {TABLE_BYTES}
    s_add_u32 s24, s4, s20
    s_addc_u32 s25, s5, 0
    global_load_dword v8, v4, s[24:25]
    s_waitcnt 0"""
END = "global_store_dword v4, v8, s[24:25]\ns_endpgm"
SYNC = "s_waitcnt 0\ns_barrier"
SHARE = f"ds_write_b32 v4, v8\n{SYNC}"


def where(compare, label, text):
    start = f"{compare}\ns_and_saveexec_bmask m[46:47], vcc\ns_cbranch_execz {label}f"
    return f"{start}\n{text}\n{label}:\ns_or_bmask exec, exec, m[46:47]"


def add_to_own(address):
    """Adds the element at v17 to that at the address."""
    return f"""ds_read_b32 v20, {address}
        ds_read_b32 v21, v17
        s_waitcnt 0
        v_add_u32 v20, v20, v21
        ds_write_b32 {address}, v20"""


def total(values):
    return [sum(values)] * len(values)


def halving_reduction(width, height):
    step = "v_lshl_add_u32 v17, s12, 2, v4\n" + add_to_own("v4")
    text = f"""{SHARE}
        s_mov_b32 s12, {width * height // 2}
        1:
        {where("v_cmp_gt_u32 vcc, s12, v1", 2, step)}
        {SYNC}
        s_lshr_b32 s12, s12, 1
        s_cmp_lg_u32 s12, 0
        s_cbranch_scc1 1b
        v_mov_b32 v16, 0
        ds_read_b32 v8, v16
        s_waitcnt 0"""
    return text, total


def strided_reduction(width, height):
    """Unrolled, and the active work-items' addresses spread out."""
    items, text = width * height, SHARE
    for level in range(items.bit_length() - 1):
        step = f"v_lshlrev_b32 v16, {level + 3}, v1\nv_add_u32 v17, {4 << level}, v16\n"
        compare = f"v_cmp_gt_u32 vcc, {items >> level + 1}, v1"
        text += f"\n{where(compare, level + 1, step + add_to_own('v16'))}\n{SYNC}"
    return f"{text}\nv_mov_b32 v16, 0\nds_read_b32 v8, v16\ns_waitcnt 0", total


def scan(width, height):
    step = """v_sub_u32 v16, v1, s12
        v_lshlrev_b32 v16, 2, v16
        ds_read_b32 v20, v16
        s_waitcnt 0
        v_add_u32 v8, v20, v8"""
    text = f"""s_mov_b32 s12, 1
        1:
        {SHARE}
        {where("v_cmp_le_u32 vcc, s12, v1", 2, step)}
        s_barrier
        s_lshl_b32 s12, s12, 1
        s_cmp_lt_u32 s12, {width * height}
        s_cbranch_scc1 1b"""
    return text, lambda values: list(itertools.accumulate(values))


def bitonic_sort(width, height):
    """The lower of two partners orders both."""
    step = """v_lshlrev_b32 v17, 2, v16
        ds_read_b32 v20, v4
        ds_read_b32 v21, v17
        s_waitcnt 0
        v_min_u32 v22, v20, v21
        v_max_u32 v23, v20, v21
        v_and_b32 v18, s12, v1
        v_cmp_eq_u32 vcc, 0, v18
        v_cndmask_b32 v20, v23, v22, vcc
        v_cndmask_b32 v21, v22, v23, vcc
        ds_write_b32 v4, v20
        ds_write_b32 v17, v21"""
    text = f"""{SHARE}
        s_mov_b32 s12, 2
        1:
        s_lshr_b32 s13, s12, 1
        2:
        v_xor_b32 v16, s13, v1
        {where("v_cmp_gt_u32 vcc, v16, v1", 3, step)}
        {SYNC}
        s_lshr_b32 s13, s13, 1
        s_cmp_lg_u32 s13, 0
        s_cbranch_scc1 2b
        s_lshl_b32 s12, s12, 1
        s_cmp_le_u32 s12, {width * height}
        s_cbranch_scc1 1b
        ds_read_b32 v8, v4
        s_waitcnt 0"""
    return text, sorted


def tiled_product(width, height):
    """Sums the squares of three square tiles, the nth of which has n added to each element."""
    text = f"""v_mov_b32 v9, 0
        s_mov_b32 s12, 0
        1:
        v_add_u32 v20, s12, v8
        ds_write_b32 v4, v20
        {SYNC}
        v_mul_u32_u24 v16, {4 * width}, v3
        v_lshlrev_b32 v17, 2, v2
        s_mov_b32 s13, 0
        2:
        ds_read_b64 v[20:21], v16
        ds_read2_b32 v[22:23], v17 offset0:0 offset1:{width}
        s_waitcnt 0
        v_mul_lo_u32 v20, v20, v22
        v_mul_lo_u32 v21, v21, v23
        v_add_u32 v9, v20, v9
        v_add_u32 v9, v21, v9
        v_add_u32 v16, 8, v16
        v_add_u32 v17, {8 * width}, v17
        s_add_i32 s13, s13, 2
        s_cmp_lt_u32 s13, {height}
        s_cbranch_scc1 2b
        s_barrier
        s_add_i32 s12, s12, 1
        s_cmp_lt_u32 s12, 3
        s_cbranch_scc1 1b
        v_mov_b32 v8, v9"""

    def product(a):
        side = range(width)
        return [
            sum((a[y * width + k] + n) * (a[k * width + x] + n) for k in side for n in range(3))
            for y, x in itertools.product(side, side)
        ]

    return text, product


POWERS_OF_TWO = ((128, 1), (256, 1), (256, 1), (16, 16), (32, 4), (512, 1), (1024, 1))
SHAPES = {
    halving_reduction: POWERS_OF_TWO,
    strided_reduction: POWERS_OF_TWO,
    scan: (*POWERS_OF_TWO, (200, 1), (65, 1), (24, 7)),
    bitonic_sort: POWERS_OF_TWO,
    tiled_product: ((8, 8), (10, 10), (12, 12), (16, 16), (16, 16), (32, 32)),
}


def random_kernel(kind, rng):
    """A kernel, and what it must leave in memory."""
    width, height = rng.choice(SHAPES[kind])
    (text, definition), layout = kind(width, height), struct.Struct(f"<{width * height}I")
    inputs = [rng.randbytes(layout.size) for _ in range(rng.randint(3, 5))]
    outputs = (layout.pack(*(n & ONES for n in definition(layout.unpack(one)))) for one in inputs)
    whole = Nest(f"{START.format(width=width, size=layout.size)}\n{text}", (), END, is_fixed=True)
    before, after = (b"".join([bytes(TABLE_BYTES), *parts]) for parts in (inputs, outputs))
    return Kernel((whole,), (width, height), len(inputs), before, layout.size), after
