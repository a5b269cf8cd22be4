"""Global wave sync. tests/system/hip/cooperative_launch.hip uses it between workgroups."""

import pytest

from .harness import dialect
from .harness.kernels import run


@pytest.fixture(autouse=True)
def _needs_the_instructions(target):
    if "ds_gws_init" not in dialect.names(target.name):
        pytest.skip(f"{target.name} has no global wave sync")


def four_waves(target):
    return dict.fromkeys(("grid", "workgroup"), (4 * target.lanes, 1, 1))


def program(target, count, body):
    """s4 and v1 hold the wave's number and four times that. Resource 3 starts at `count`."""
    return f"""
        v_lshrrev_b32 v1, {target.lanes.bit_length() - 1}, v0
        v_readfirstlane_b32 s4, v1
        v_lshlrev_b32 v1, 2, v1
        s_mov_bmask exec, 4
        s_mov_b32 m0, 0x10000
        v_mov_b32 v2, {count}
        v_mov_b32 v3, 1
        v_mov_b32 v4, 0
        ds_gws_init v2 offset:2 gds
        s_barrier
        s_mov_b32 m0, 0
        {body}"""


def test_barrier_holds_waves_until_the_last_arrives(target):
    rounds = [
        f"""
        global_atomic_add v4, v3, s[0:1] offset:{20 * index + 16}
        ds_gws_barrier v2 offset:3 gds
        global_load_dword v5, v4, s[0:1] offset:{20 * index + 16} glc
        s_waitcnt 0
        global_store_dword v1, v5, s[0:1] offset:{20 * index}"""
        for index in range(3)
    ]
    assert run(target, program(target, 3, "".join(rounds)), 15, **four_waves(target)) == [4] * 15


@pytest.mark.parametrize(
    ("count", "release"),
    [
        (0, "ds_gws_sema_v offset:3 gds\n" * 3),
        (0, "v_mov_b32 v2, 3\nds_gws_sema_br v2 offset:3 gds"),
        (0, "ds_gws_sema_release_all offset:3 gds"),
        (2, "ds_gws_sema_v offset:3 gds"),
    ],
)
def test_semaphore_holds_waves_beyond_its_count(target, count, release):
    """Three waves wait. The fourth dawdles, notes how many got through, and lets the rest go."""
    body = f"""
        s_cmp_eq_u32 s4, 3
        s_cbranch_scc1 1f
        ds_gws_sema_p offset:3 gds
        global_atomic_add v4, v3, s[0:1]
        s_endpgm
    1:  s_sleep 127
        s_sleep 127
        s_sleep 127
        global_load_dword v5, v4, s[0:1] glc
        s_waitcnt 0
        global_store_dword v4, v5, s[0:1] offset:4
        {release}"""
    assert run(target, program(target, count, body), 2, **four_waves(target)) == [3, count]
