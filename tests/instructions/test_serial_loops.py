"""Loops in which each lane walks a list of its own. Compiled code runs some a lane at a time."""

import random
import struct

import pytest

from .harness import assembler, dialect, machine
from .harness.machine import Launch, Region
from .harness.targets import Target

# The words straddle a multiple of 4 GiB, so some pointers carry.
WORDS, WORKGROUPS = 1 << 13, 4
DATA, LISTS = 0x7F31_0000_0000 - 2 * WORDS, 0x7F40_0000_0000
TABLE = random.Random(1).choices(range(WORDS // 2), k=WORDS)
# A lane gets its list's address in v[2:3] and its length in v4, and leaves v6 and v7 there.
PROGRAM = f"""
    s_mov_b32 s8, {DATA & 0xFFFF_FFFF}
    s_mov_b32 s9, {DATA >> 32}
    v_lshl_add_u32 v1, s2, 6, v0
    v_lshlrev_b32 v1, 4, v1
    global_load_dwordx4 v[2:5], v1, s[0:1]
    v_mov_b32 v6, 0
    v_mov_b32 v7, 0
    s_mov_b32 s10, 0
    s_mov_bmask m[4:5], 0
1:  global_load_dword v5, v[2:3], off
    {{}}
    v_add_co_u32 v2, vcc, 4, v2
    v_addc_co_u32 v3, vcc, 0, v3, vcc
    v_add_u32 v4, -1, v4
    v_cmp_eq_u32 vcc, 0, v4
    s_or_bmask m[4:5], vcc, m[4:5]
    s_andn2_bmask exec, exec, m[4:5]
    s_cbranch_execnz 1b
    s_mov_bmask exec, m[4:5]
    v_mov_b32 v7, s10
    global_store_dwordx2 v1, v[6:7], s[0:1]
    s_endpgm"""
SUM = "v_add_u32 v6, v6, v5"
LOOK_UP = "v_lshlrev_b32 v8, 2, {}\nglobal_load_dword v5, v8, s[8:9]"


def chase(items):
    last = 0
    for item in items:
        last = TABLE[item + last]
    return last


def each(result):
    return lambda lists: [(result(items), 0) for items in lists]


def with_rounds(lists):
    return [(sum(range(len(items) + 1)), max(map(len, lists))) for items in lists]


def count_lanes(lists):
    return [(0, sum(map(len, lists)))] * len(lists)


# By name: the loop's work, a wave's results from its lists, and whether lanes can go alone.
CASES = {
    "sum": (SUM, each(sum), True),
    "gather": (
        f"{LOOK_UP.format('v5')}\n{SUM}",
        each(lambda items: sum(TABLE[item] for item in items)),
        True,
    ),
    "some items": (
        f"v_cmp_gt_u32 vcc, 999, v5\ns_and_saveexec_bmask m[6:7], vcc\n{LOOK_UP.format('v5')}\n"
        f"{SUM}\ns_or_bmask exec, exec, m[6:7]",
        each(lambda items: sum(TABLE[item] for item in items if item < 999)),
        True,
    ),
    "scalar counter": ("s_add_i32 s10, s10, 1\nv_add_u32 v6, s10, v6", with_rounds, True),
    "chase": (f"{SUM}\n{LOOK_UP.format('v6')}\nv_mov_b32 v6, v5", each(chase), False),
    "count of lanes": ("s_bcnt1_i32_bmask s11, exec\ns_add_i32 s10, s10, s11", count_lanes, False),
}
TARGETS = {"wave64": Target("gfx90a"), "wave32": Target("gfx1030", 32)}


def launch_for(target, work, spans):
    places = b"".join(struct.pack("<QI4x", DATA + 4 * first, length) for first, length in spans)
    return Launch(
        *assembler.assemble(target, [dialect.for_lanes(target, PROGRAM.format(work))]),
        [Region(DATA, struct.pack(f"<{WORDS}I", *TABLE)), Region(LISTS, places)],
        arguments=LISTS,
        grid=(64 * WORKGROUPS, 1, 1),
    )


def random_spans(longest):
    rng = random.Random(longest)
    middle = range(WORDS // 2 - 40, WORDS // 2 + 40)
    return [(rng.choice(middle), rng.randint(1, longest)) for _ in range(64 * WORKGROUPS)]


def run_compiled(target, launch):
    """Also says whether any loop ran a lane at a time."""
    messages = []
    compiled = machine.paths()[-1] | {"WAVEJIT_ENGINE": "jit", "WAVEJIT_STATS": "1"}
    (outcome,) = machine.run_on(compiled, target, [launch], messages)
    return outcome, any("lane by lane" in line for line in messages)


# The longer lists outlast a wave's budget.
@pytest.mark.parametrize("longest", [30, 4000])
@pytest.mark.parametrize("size", TARGETS)
@pytest.mark.parametrize("name", CASES)
def test_walk(name, size, longest):
    (work, results, goes_alone), target = CASES[name], TARGETS[size]
    spans = random_spans(longest)
    outcome, went_alone = run_compiled(target, launch_for(target, work, spans))

    lists = [TABLE[first : first + length] for first, length in spans]
    waves = [lists[first : first + target.lanes] for first in range(0, len(lists), target.lanes)]
    wanted = [pair for wave in waves for pair in results(wave)]
    assert list(struct.iter_unpack("<II8x", outcome.memory[LISTS])) == wanted
    assert went_alone == goes_alone


def test_the_lane_that_faults_in_the_earliest_round_is_named():
    spans, target = random_spans(30), TARGETS["wave64"]
    spans[3 * 64 + 10], spans[3 * 64 + 50] = (WORDS - 25, 40), (WORDS - 20, 40)
    outcome, went_alone = run_compiled(target, launch_for(target, SUM, spans))
    assert went_alone
    assert (outcome.status, outcome.workgroup, outcome.lane) == ("unmapped", (3, 0, 0), 50)


def test_lanes_that_went_before_a_stray_one_are_not_counted_twice():
    spans, target = random_spans(30), TARGETS["wave64"]
    spans[3 * 64 + 50] = (LISTS - DATA) // 4 + 4 * (3 * 64 + 50) + 2, 30  # In the other region.
    outcome, went_alone = run_compiled(target, launch_for(target, SUM, spans))
    assert went_alone
    sums = [total for total, _ in struct.iter_unpack("<II8x", outcome.memory[LISTS])]
    assert sums[: 3 * 64 + 50] == [sum(TABLE[a : a + n]) for a, n in spans[: 3 * 64 + 50]]
