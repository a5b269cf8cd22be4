"""Work that seemed alike in all waves is done once, but only while it really is."""

import pytest

from .harness import kernels, machine
from .harness.targets import Target

GFX90A = Target("gfx90a")
ITEMS, GROUPS, READS = 256, 4, 24
SHAPE = {"grid": (GROUPS * ITEMS, 1, 1), "workgroup": (ITEMS, 1, 1), "lds_bytes": 4 * ITEMS}


def first_index(item, group):
    """It has no form. In odd workgroups it differs in the last item alone."""
    return item % 32 * (item % 32) % 64 + (group % 2 and item == ITEMS - 1)


START = f"""v_lshlrev_b32 v1, 2, v0
    v_mul_lo_u32 v2, v0, v0
    ds_write_b32 v1, v2
    s_and_b32 s8, s2, 1
    v_mov_b32 v4, s8
    v_cmp_eq_u32 vcc, {ITEMS - 1}, v0
    v_cndmask_b32 v4, 0, v4, vcc
    v_and_b32 v3, 31, v0
    v_mul_lo_u32 v3, v3, v3
    v_and_b32 v3, 63, v3
    v_add_lshl_u32 v3, v3, v4, 2
    s_lshl_b32 s8, s2, 10
    v_add_u32 v5, s8, v1
    s_waitcnt 0
    s_barrier
    s_sleep 0
    """
GATHERS = "".join(f"ds_read_b32 v{8 + i}, v3 offset:{4 * i}\n" for i in range(READS))
SUM = "".join(f"v_add_u32 v6, v6, v{8 + i}\n" for i in range(READS))


def gathered(item, group):
    return sum((first_index(item, group) + i) ** 2 for i in range(READS))


def run(gpu, text, tmp_path):
    launch = kernels.launch(
        gpu, f"{START}{text}\nglobal_store_dword v5, v6, s[0:1]", GROUPS * ITEMS, **SHAPE
    )
    machine.run_on(machine.dumping_path(tmp_path), gpu, [launch])
    usual = {path.name for path in tmp_path.glob("*.wave")}
    machine.run_on(machine.dumping_path(tmp_path) | {"WAVEJIT_DISABLE": "twins"}, gpu, [launch])
    assert {path.name for path in tmp_path.glob("*.wave")} != usual
    return kernels.words(*machine.run(gpu, [launch]))


@pytest.mark.parametrize("own_first", [False, True])
@pytest.mark.parametrize("gpu", [GFX90A, Target("gfx1030", 32)], ids=str)
def test_gathers(gpu, own_first, tmp_path):
    before, after = ("v0", "0") if own_first else ("0", "v0")
    text = f"""v_mov_b32 v6, {before}
        {GATHERS} s_waitcnt 0
        {SUM} s_barrier
        ds_write_b32 v1, v6
        v_add_u32 v6, {after}, v6"""
    wanted = [gathered(item, group) + item for group in range(GROUPS) for item in range(ITEMS)]
    assert run(gpu, text, tmp_path) == wanted


def test_waves_leave_a_loop_of_twins_at_different_rounds(tmp_path):
    text = f"""v_readfirstlane_b32 s9, v0
        v_mov_b32 v6, 0
        s_sleep 0
        1: {GATHERS} s_waitcnt 0
        {SUM} s_sub_u32 s9, s9, 64
        s_cbranch_scc0 1b"""
    assert run(GFX90A, text, tmp_path) == [
        gathered(item, group) * (item // 64 + 1) for group in range(GROUPS) for item in range(ITEMS)
    ]


def test_matrix_products(tmp_path):
    """B is all ones, so a sum is that of a row of A."""
    text = "v_cvt_f32_u32 v7, v3\nv_mov_b32 v8, 1.0\n"
    text += "".join(f"v_mov_b32 v{16 + i}, 0\n" for i in range(16)) + "s_sleep 0\n"
    text += "v_mfma_f32_32x32x2f32 v[16:31], v7, v8, v[16:31]\n" * READS
    text += "s_nop 15\ns_nop 7\nv_cvt_u32_f32 v6, v31"

    def last_sum(item, group):
        row = item // 64 * 64 + 27 + item // 32 % 2 * 4
        return 4 * READS * (first_index(row, group) + first_index(row + 32, group))

    wanted = [last_sum(item, group) for group in range(GROUPS) for item in range(ITEMS)]
    assert run(GFX90A, text, tmp_path) == wanted
