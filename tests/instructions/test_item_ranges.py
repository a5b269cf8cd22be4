"""Code under a test of the work-item's number runs for just those items."""

import operator

import pytest

from .harness import kernels, machine
from .harness.targets import Target

TARGETS = (Target("gfx90a"), Target("gfx1030", 32))
RELATIONS = {name: getattr(operator, name) for name in ("lt", "le", "eq", "ne", "ge", "gt")}
ITEMS, FIRST = 192, -20
BOUNDS = (-(2**31), FIRST - 1, FIRST, -1, 0, 5, 43, 44, 100, FIRST + ITEMS - 1, 2**31 - 1)


def step(relation, kind, bound, bit):
    """Stores to LDS as a sort does, at every other dword, and reads that back."""
    return f"""s_mov_b32 s8, {bound}
        v_cmp_{relation}_{kind} vcc, s8, v1
        s_and_saveexec_bmask m[6:7], vcc
        s_cbranch_execz 1f
        ds_read_b32 v3, v2
        s_waitcnt 0
        v_or_b32 v3, {1 << bit}, v3
        ds_write_b32 v2, v3
        1: s_or_bmask exec, exec, m[6:7]
        s_barrier
        """


@pytest.mark.parametrize(("kind", "first"), [("i32", FIRST), ("u32", 0), ("u32", FIRST)])
@pytest.mark.parametrize("gpu", TARGETS, ids=str)
def test_comparisons(gpu, kind, first, tmp_path):
    def number(value):
        return value % 2**32 if kind == "u32" else value

    start = f"""v_add_u32 v1, {first}, v0
        v_lshlrev_b32 v2, 3, v0
        v_mov_b32 v4, 0
        v_mov_b32 v5, v0
        ds_write_b64 v2, v[4:5]
        """
    end = "ds_read_b64 v[4:5], v2\ns_waitcnt 0\nglobal_store_dwordx2 v2, v[4:5], s[0:1]"
    shape = dict.fromkeys(("grid", "workgroup"), (ITEMS, 1, 1))
    launches = []
    for name in RELATIONS:
        steps = "".join(step(name, kind, bound, bit) for bit, bound in enumerate(BOUNDS))
        launches.append(
            kernels.launch(gpu, start + steps + end, 2 * ITEMS, lds_bytes=8 * ITEMS, **shape)
        )
    outcomes = machine.run_on(machine.dumping_path(tmp_path), gpu, launches)
    for holds, outcome in zip(RELATIONS.values(), outcomes, strict=True):
        wanted = [
            sum(holds(number(bound), number(first + n)) << bit for bit, bound in enumerate(BOUNDS))
            for n in range(ITEMS)
        ]
        words = kernels.words(outcome)
        assert (words[::2], words[1::2]) == (wanted, list(range(ITEMS))), holds
    wraps = kind == "u32" and first < 0
    assert any("ITEM_RANGE" in path.read_text() for path in tmp_path.glob("*.wave")) != wraps


@pytest.mark.parametrize("limit", [0, 3, 100])
def test_a_shared_scalar_is_first_used_under_a_range(limit):
    text = f"""s_add_u32 s8, s2, {limit}
        s_add_u32 s9, s2, 0x1234
        v_lshlrev_b32 v2, 2, v0
        v_mov_b32 v3, 0
        ds_write_b32 v2, v3
        v_cmp_gt_u32 vcc, s8, v0
        s_and_saveexec_b64 s[6:7], vcc
        v_mov_b32 v3, s9
        ds_write_b32 v2, v3
        s_or_b64 exec, exec, s[6:7]
        s_barrier
        ds_read_b32 v4, v2
        s_waitcnt 0
        v_add_u32 v4, s9, v4
        global_store_dword v2, v4, s[0:1]"""
    shape = dict.fromkeys(("grid", "workgroup"), (256, 1, 1))
    words = kernels.run(TARGETS[0], text, 256, lds_bytes=1024, **shape)
    assert words == [0x1234 * (1 + (n < limit)) for n in range(256)]
