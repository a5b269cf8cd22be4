"""Modifiers and edge cases that the random forms leave out. docs/errata.md has the sources."""

import struct

import pytest

from .harness import dialect, kernels, machine
from .harness.targets import Target


def single(number):
    return struct.unpack("<I", struct.pack("<f", number))[0]


def outcome_of(gpu, text, sources=(), mode=0x3F0):
    """The sources are in v1 and up. Stores v0 and the low dword of VCC."""
    moves = "".join(f"v_mov_b32 v{1 + index}, {bits}\n" for index, bits in enumerate(sources))
    store = "v_mov_b32 v1, vcc_lo\nv_mov_b32 v2, 0\nglobal_store_dwordx2 v2, v[0:1], s[0:1]"
    whole = f"v_mov_b32 v0, 0\ns_mov_b64 vcc, 0\n{moves}{text}\n{store}"
    shape = dict.fromkeys(("grid", "workgroup"), (1, 1, 1))
    return machine.run(Target(gpu), [kernels.launch(Target(gpu), whole, 2, mode=mode, **shape)])[0]


ONES, MINUS_FOUR = 0x3C003C00, single(-4)
DOT2 = "v_dot2_f32_f16 v0, v1, v1, v2"
# v_dot4_u32_u8 v0, v1, v2, 0 op_sel:[1,0,0] op_sel_hi:[0,1,1], which llvm-mc does not assemble.
SWAPPED_DOT4 = ".long 0xcc174800, 0x12020501"
SATURATING = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1\n"
# A product of zeros, so that each sum is the inline constant. AMD captured these on an R9700.
ZEROS = "".join(f"v_mov_b32 v{register}, 0\n" for register in range(4))
WMMA = ZEROS + "v_wmma_{0}_16x16x16_{0} v[0:1], v[0:1], v[2:3], {1}"
INLINE_SUMS = [("f16", "0.15915494", 0x3118), ("bf16", "0.5", 0x3F00), ("f16", "1", 1)]
RESULTS = [
    *(("gfx1201", WMMA.format(sums, c), (), half * 0x10001) for sums, c, half in INLINE_SUMS),
    # Both products are subnormal, and their sum is not.
    ("gfx1100", "v_dot2_f32_bf16 v0, v1, v2, 0", (0x00800080, 0x3F003F00), single(2**-126)),
    ("gfx1100", f"{DOT2} neg_hi:[0,0,1]", (ONES, MINUS_FOUR), single(6)),
    ("gfx90a", f"{DOT2} neg_lo:[0,0,1] neg_hi:[0,0,1]", (ONES, MINUS_FOUR), single(-2)),
    ("gfx90a", f"{DOT2} op_sel_hi:[1,1,0]", (ONES, MINUS_FOUR), single(-2)),
    ("gfx1030", f"{DOT2} clamp", (ONES, MINUS_FOUR), 0),
    ("gfx1201", f"{DOT2} clamp", (ONES, MINUS_FOUR), single(-2)),
    ("gfx1100", SWAPPED_DOT4, (0x04030201, 0x00000A01), 3 + 4 * 10),
    ("gfx90a", "v_dot2_u32_u16 v0, v1, v1, v2 neg_lo:[0,0,1]", (3, 1), 10),
    ("gfx950", "v_dot2c_f32_bf16_e64 v0, |v1|, v2", (0x40003F80, 0x3F803F80), single(1 - 2)),
    ("gfx1100", "v_min_f32 v0, v1, v2", (0x7FC00001, 0x7FC00002), 0x7FC00001),
    ("gfx1030", "v_min_f32 v0, v1, v2", (0x7FC00001, 0x7FC00002), 0x7FC00002),
    ("gfx1100", "v_add_f32 v0, v1, v1 mul:2", (single(3),), single(6)),
    ("gfx1201", "v_add_f32 v0, v1, v1 mul:2", (single(3),), single(12)),
    ("gfx950", f"{SATURATING}v_cvt_pk_bf8_f32 v0, v1, -v1", (single(float("inf")),), 0xFB7B),
    (
        "gfx1100",
        "s_mov_b64 vcc, 1\nv_div_fmas_f32 v0, v1, v1, v2",
        (0, single(1.5)),
        single(1.5 / 2**64),
    ),
    ("gfx1100", "s_mov_b64 vcc, 1\nv_div_fmas_f32 v0, v1, v1, v2", (0, single(2)), single(2**65)),
]


@pytest.mark.parametrize(("gpu", "text", "sources", "result"), RESULTS)
def test_result(gpu, text, sources, result):
    assert kernels.words(outcome_of(gpu, text, sources))[0] == result


@pytest.mark.parametrize(
    ("numerator", "denominator", "flag"),
    [(1, 0, 1), (0, 1, 1), (2**-126, 1, 1), (2**-110, 2**-110, 0)],
)
def test_flag_of_a_scaled_division(numerator, denominator, flag):
    sources = single(numerator), single(denominator)
    assert (
        kernels.words(outcome_of("gfx1100", "v_div_scale_f32 v0, vcc, v1, v2, v1", sources))[1]
        == flag
    )


REFUSED = [
    ("gfx90a", "v_pk_mul_lo_u16 v0, v1, v2 clamp"),
    ("gfx90a", "v_mad_u32_u16 v0, v1, v2, v3 op_sel:[0,0,1,0]"),
    ("gfx90a", "v_mfma_f32_16x16x4f32 a[0:3], v0, v1, a[0:3] cbsz:1"),
    ("gfx90a", "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3] cbsz:1 abid:2"),
    ("gfx90a", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 14, 1), 1"),
    ("gfx942", "v_mfma_i32_16x16x32_i8 a[0:3], v[0:1], v[2:3], a[0:3] abid:1"),
    ("gfx950", "v_cvt_pk_bf16_f32 v0, v1, v2 clamp"),
    ("gfx1030", "ds_swizzle_b32 v0, v1 gds"),
    ("gfx1100", "ds_read_b32 v0, v1 gds"),
]


@pytest.mark.parametrize(("gpu", "text"), REFUSED)
def test_modifier_that_is_not_emulated_fails_by_name(gpu, text):
    outcome = outcome_of(gpu, text)
    assert outcome.status == "unsupported"
    assert outcome.detail.startswith(dialect.spelling(gpu, text.split()[0]))
