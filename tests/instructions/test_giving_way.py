"""Waves go ahead of others, and give way to them, only where the schedule says so."""

import pytest

from .harness import kernels
from .harness.targets import Target

GFX90A, ITEMS = Target("gfx90a"), 256
SHAPE = dict.fromkeys(("grid", "workgroup"), (ITEMS, 1, 1))


@pytest.mark.parametrize("padding", range(4))
def test_what_an_earlier_workgroup_read_is_no_poll(padding):
    text = f"""v_lshlrev_b32 v2, 2, v0
        v_mov_b32 v1, 0
        ds_write_b32 v2, v1
        v_cmp_eq_u32 vcc, 0, v0
        s_and_saveexec_b64 s[6:7], vcc
        s_cbranch_execz 1f
        .fill {2 * padding}, 4, 0xbf800000
        ds_add_rtn_u32 v5, v1, v1 offset:4
        ds_add_rtn_u32 v6, v1, v1 offset:8
        ds_add_rtn_u32 v7, v1, v1 offset:12
        ds_add_rtn_u32 v8, v1, v1 offset:16
        s_waitcnt 0
        s_branch 2f
     2: v_add3_u32 v3, v5, v6, v7
        v_add3_u32 v3, v3, v8, 7
        ds_write_b32 v1, v3
     1: s_or_b64 exec, exec, s[6:7]
        ds_read_b32 v4, v1
        s_waitcnt 0
        s_lshl_b32 s8, s2, 10
        v_add_u32 v2, s8, v2
        global_store_dword v2, v4, s[0:1]"""
    shape = SHAPE | {"grid": (6 * ITEMS, 1, 1)}
    assert kernels.run(GFX90A, text, 6 * ITEMS, lds_bytes=1024, **shape) == [7] * (6 * ITEMS)


def test_a_loop_whose_way_back_lies_above_waiting_waves_lets_them_run():
    text = """v_readfirstlane_b32 s8, v0
        v_mov_b32 v2, 0
        s_mov_b32 s9, 0
        s_cmp_eq_u32 s8, 0
        s_cbranch_scc0 2f
     1: s_add_u32 s9, s9, 1
        v_mov_b32 v3, s9
        global_store_dword v2, v3, s[0:1]
        s_cmp_lt_u32 s9, 5
        s_cbranch_scc1 3f
        s_endpgm
     2: global_load_dword v3, v2, s[0:1]
        s_waitcnt 0
        global_store_dword v2, v3, s[0:1] offset:4
        s_endpgm
     3: s_branch 1b"""
    assert kernels.run(GFX90A, text, 2, **SHAPE) == [5, 1]
