"""gfx12's barrier, at which a wave arrives before it waits."""

import pytest

from .harness import machine
from .harness.kernels import launch, run
from .harness.targets import Target

GFX12 = Target("gfx1201", 32)
FOUR_WAVES = {"grid": (128, 1, 1), "workgroup": (128, 1, 1)}
# s8 and v1 hold the wave's number and four times that.
START = """
    v_lshrrev_b32 v1, 5, v0
    v_readfirstlane_b32 s8, v1
    v_lshlrev_b32 v1, 2, v1
    v_mov_b32 v2, 0
    s_mov_b32 exec_lo, 1
"""


def test_barrier_opens_while_a_wave_that_signalled_runs_on():
    """The first wave waits for the others to be through before it waits for the barrier."""
    text = """
        v_mov_b32 v4, 1
        s_barrier_signal -1
        s_cmp_eq_u32 s8, 0
        s_cbranch_scc0 2f
    1:  global_load_dword v3, v2, s[0:1] glc
        s_wait_loadcnt 0
        v_cmp_ne_u32 vcc_lo, 3, v3
        s_cbranch_vccnz 1b
    2:  s_barrier_wait -1
        global_atomic_add v2, v4, s[0:1]
        s_barrier
        global_load_dword v3, v2, s[0:1] glc
        s_wait_loadcnt 0
        global_store_dword v1, v3, s[0:1] offset:4"""
    assert run(GFX12, START + text, 5, **FOUR_WAVES) == [4] * 5


def test_one_wave_is_first_each_time():
    text = """
        s_barrier_signal_isfirst -1
        s_wait_kmcnt 0
        s_cselect_b32 s9, 1, 0
        s_barrier_wait -1
        v_mov_b32 v3, s9
        global_atomic_add v2, v3, s[0:1] offset:{}
    """
    rounds = "".join(text.format(4 * index) for index in range(3))
    assert run(GFX12, START + rounds, 3, **FOUR_WAVES) == [1] * 3


def state(members, arrivals):
    """As RDNA4's manual lays it out."""
    return arrivals << 16 | members << 4 | 1


ASK = """
    s_get_barrier_state s9, -1
    s_wait_kmcnt 0
    v_mov_b32 v3, s9
    global_store_dword v1, v3, s[0:1] offset:{}
"""


def test_state_counts_the_waves_that_have_arrived():
    """The first wave signals last. Until then it watches the others arrive, or end."""
    text = f"""
        s_cmp_eq_u32 s8, 0
        s_cbranch_scc1 1f
        s_cmp_eq_u32 s8, 3
        s_cbranch_scc1 3f
        s_barrier_signal -1
        s_barrier_wait -1
        s_branch 2f
    1:  {ASK.format(0)}
        s_cmp_eq_u32 s9, {state(3, 2)}
        s_cbranch_scc0 1b
        s_barrier_signal -1
        {ASK.format(4)}
        s_barrier_wait -1
    2:  s_nop 0 ; The others end only once the first has got here too.
    3:"""
    assert run(GFX12, START + text, 2, **FOUR_WAVES) == [state(3, 2), state(3, 0)]


def test_state_between_whole_barriers():
    """A wave that runs from one barrier to the next meets no other on the way."""
    text = "s_barrier\n" + ASK.format(0) + "s_barrier"
    assert sorted(run(GFX12, START + text, 4, **FOUR_WAVES)) == [state(4, n) for n in range(4)]


def test_barriers_that_hold_no_wave():
    text = "s_barrier_signal 0\ns_barrier_signal -2\ns_barrier_wait 0\n" + ASK.format(0)
    assert run(GFX12, START + text, 1, **FOUR_WAVES | {"grid": (32, 1, 1)}) == [state(1, 0)]


@pytest.mark.parametrize("use", ["init", "join", "signal", "signal_isfirst", "wait"])
def test_named_barriers_fail_by_name(use):
    (outcome,) = machine.run(GFX12, [launch(GFX12, f"s_barrier_{use} 1", 1)])
    assert (outcome.status, outcome.detail.split()[0]) == ("unsupported", f"s_barrier_{use}")
