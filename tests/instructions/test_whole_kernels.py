"""Short kernels of the kinds that compilers make run in one unit, although their waves part."""

import itertools
import random
import re
import struct
from array import array
from dataclasses import replace

import pytest

from .harness import kernels, machine
from .harness.machine import Region
from .harness.targets import Target
from .models.wave import MEMORY

TARGETS = (Target("gfx90a"), Target("gfx1030", 32))
ITEMS = 256


def run(gpu, text, folder, lds_bytes=0):
    """The words that every path gives, and the listing of each unit."""
    shape = dict.fromkeys(("grid", "workgroup"), (ITEMS, 1, 1))
    launch = kernels.launch(gpu, text, ITEMS, lds_bytes=lds_bytes, **shape)
    (outcome,) = machine.run(gpu, [launch])
    machine.run_on(machine.dumping_path(folder), gpu, [launch])
    return kernels.words(outcome), [path.read_text() for path in folder.glob("*.wave")]


STORE = "v_lshlrev_b32 v2, 2, v0\nglobal_store_dword v2, v3, s[0:1]"


@pytest.mark.parametrize("count", [1, 100, 256, 300, 640, 1000, 5000])
@pytest.mark.parametrize("gpu", TARGETS, ids=str)
def test_a_loop_that_strides_by_the_workgroup(gpu, count, tmp_path):
    text = f"""s_add_u32 s8, s2, {count}
        v_mov_b32 v3, 0
        v_mov_b32 v4, v0
        v_cmp_gt_u32 vcc, s8, v0
        s_and_saveexec_bmask m[6:7], vcc
        s_cbranch_execz 2f
        s_mov_bmask m[10:11], 0
        1: v_mad_u32_u24 v3, v4, v4, v3
        v_add_u32 v4, {ITEMS}, v4
        v_cmp_le_u32 vcc, s8, v4
        s_or_bmask m[10:11], vcc, m[10:11]
        s_andn2_bmask exec, exec, m[10:11]
        s_cbranch_execnz 1b
        2: s_or_bmask exec, exec, m[6:7]
        {STORE}"""
    words, units = run(gpu, text, tmp_path)
    assert words == [sum(n * n for n in range(item, count, ITEMS)) for item in range(ITEMS)]
    assert (len(units) == 1) == (count <= 4 * ITEMS)


@pytest.mark.parametrize("flag", [0, -1])
@pytest.mark.parametrize("gpu", TARGETS, ids=str)
def test_a_shared_condition_within_a_range(gpu, flag, tmp_path):
    """Waves outside the range keep their own s9, and never load."""
    text = f"""s_add_u32 s8, s2, {flag}
        s_cmp_lg_u32 s8, 0
        s_cselect_bmask m[10:11], -1, 0
        s_mov_b32 s9, 5
        v_mov_b32 v3, 0
        v_cmp_gt_u32 vcc, 70, v0
        s_and_saveexec_bmask m[6:7], vcc
        s_cbranch_execz 2f
        s_load_dword s12, s[0:1], 0
        s_and_bmask vcc, exec, m[10:11]
        s_cselect_b32 s9, 10, 20
        s_cbranch_vccz 2f
        s_waitcnt 0
        s_and_b32 s12, s12, 0
        v_add_u32 v3, s12, v0
        2: s_or_bmask exec, exec, m[6:7]
        v_add_u32 v3, s9, v3
        {STORE}"""
    words, units = run(gpu, text, tmp_path)
    entered = 128 if gpu.lanes == 64 else 96
    inside = 10 if flag else 20
    assert words == [(inside if n < entered else 5) + n * (flag and n < 70) for n in range(ITEMS)]
    assert len(units) == 1


@pytest.mark.parametrize("gpu", TARGETS, ids=str)
def test_waves_that_do_not_store_may_point_before_lds(gpu, tmp_path):
    text = f"""v_lshlrev_b32 v2, 2, v0
        v_add_u32 v4, {-4 * 64}, v2
        v_cmp_le_u32 vcc, 64, v0
        s_and_saveexec_bmask m[6:7], vcc
        ds_write_b32 v4, v0
        s_or_bmask exec, exec, m[6:7]
        s_barrier
        ds_read_b32 v3, v2
        s_waitcnt 0
        {STORE}"""
    words, (unit,) = run(gpu, text, tmp_path, lds_bytes=4 * (ITEMS - 64))
    assert words == [*range(64, ITEMS), *[0] * 64]
    assert all("direct" in line for line in unit.splitlines() if "= STORE" in line)


def test_an_index_in_half_a_register_gives_a_direct_access(tmp_path):
    text = """v_mul_lo_u32 v4, v0, v0
        v_mul_lo_u32 v4, v4, v4
        v_add_u32_sdwa v4, v0, v0 dst_sel:WORD_0 dst_unused:UNUSED_PRESERVE
        v_and_b32 v2, 0xffff, v4
        v_lshlrev_b32 v2, 1, v2
        global_store_dword v2, v4, s[0:1]"""
    words, (unit,) = run(TARGETS[0], text, tmp_path)
    assert words == [n**4 & 0xFFFF0000 | 2 * n for n in range(ITEMS)]
    assert "direct" in unit


@pytest.mark.parametrize("step", [0, 4], ids=["fixed", "moving"])
@pytest.mark.parametrize("gpu", TARGETS, ids=str)
def test_a_loop_shuffles_by_lanes_that_were_found_before_it(gpu, step, tmp_path):
    rounds = 9
    text = f"""v_add_u32 v4, 1, v0
        v_and_b32 v4, {gpu.lanes - 1}, v4
        v_lshlrev_b32 v4, 2, v4
        v_mul_lo_u32 v3, v0, v0
        s_add_u32 s8, s2, {rounds}
        s_sleep 0
        1: ds_bpermute_b32 v3, v4, v3
        s_waitcnt 0
        {f"v_add_u32 v4, {step}, v4" * bool(step)}
        s_sub_u32 s8, s8, 1
        s_cmp_lg_u32 s8, 0
        s_cbranch_scc1 1b
        {STORE}"""
    words, units = run(gpu, text, tmp_path)
    distance, lanes = sum(1 + n * step // 4 for n in range(rounds)), gpu.lanes
    assert words == [(n // lanes * lanes + (n + distance) % lanes) ** 2 for n in range(ITEMS)]
    assert any(re.search("^enter.*IS_TABLE", unit, re.DOTALL) for unit in units) == (not step)


@pytest.mark.parametrize("gpu", TARGETS, ids=str)
def test_a_branch_keeps_a_shuffles_lanes_after_their_register_changes(gpu, tmp_path):
    text = f"""v_mul_lo_u32 v3, v0, v0
        v_xor_b32 v4, 1, v0
        v_and_b32 v4, {gpu.lanes - 1}, v4
        v_lshlrev_b32 v4, 2, v4
        s_sleep 0
        v_and_b32 v6, 16, v3
        v_cmp_eq_u32 vcc, 0, v6
        s_and_saveexec_bmask m[6:7], vcc
        s_cbranch_execz 2f
        v_mov_b32 v5, v4
        ds_bpermute_b32 v3, v5, v3
        s_waitcnt 0
        v_mov_b32 v4, 7
        v_add_u32 v3, v3, v5
        2: s_or_bmask exec, exec, m[6:7]
        v_add_u32 v3, v3, v4
        {STORE}"""

    def expected(n):
        shuffled = 0 if (n ^ 1) ** 2 & 16 else (n ^ 1) ** 2
        return (n * n if n * n & 16 else shuffled + 7) + (n ^ 1) % gpu.lanes * 4

    assert run(gpu, text, tmp_path)[0] == [expected(n) for n in range(ITEMS)]


@pytest.mark.parametrize("registers", [76, 80, 84, 108])
def test_a_branch_with_many_live_registers(registers, tmp_path):
    """Memory starts as zeros."""
    rows = range(8, 8 + registers)
    lines = [
        "v_mul_lo_u32 v2, v0, v0\nv_and_b32 v2, 240, v2\nv_mov_b32 v3, 0",
        "v_cmp_gt_u32 vcc, 64, v0\ns_and_saveexec_b64 s[6:7], vcc\ns_cbranch_execz 2f",
        *(f"global_load_dwordx4 v[{n}:{n + 3}], v2, s[0:1] offset:{4 * n}" for n in rows[::4]),
        "s_waitcnt 0",
        *(f"v_add_u32 v{n}, v{n}, v0" for n in rows),
        *(f"ds_bpermute_b32 v{n}, v2, v{n}" for n in rows),
        "s_waitcnt 0",
        *(f"v_add_u32 v3, v3, v{n}" for n in rows),
        f"2: s_or_b64 exec, exec, s[6:7]\n{STORE}",
    ]
    words, _ = run(TARGETS[0], "\n".join(lines), tmp_path)
    assert words == [registers * (n * n & 240) // 4 * (n < 64) for n in range(ITEMS)]


def test_a_packed_multiply_add_passes_on_a_nan_although_its_product_is_invalid(tmp_path):
    text = f"""v_lshlrev_b32 v5, 2, v0
        global_load_dword v4, v5, s[0:1]
        s_waitcnt 0
        v_or_b32 v5, 0x7c007c00, v4
        v_or_b32 v6, 0x7e557e55, v4
        v_pk_fma_f16 v3, v4, v5, v6
        {STORE}"""
    assert run(TARGETS[0], text, tmp_path)[0] == [0x7E557E55] * ITEMS


def halves_near_ties(rng):
    """Triples whose sum is a little off a tie between two halves, by less than an f32 may show."""
    factors = [(a, b) for a in range(1024, 2048) for b in range(a, 2048) if 0 < a * b % 2**20 < 64]
    while True:
        a, b = rng.choice(factors)
        product = rng.choice([-1, 1]) * a * 2.0**-22, b * 2.0 ** rng.choice([-20, -24, -10, -9])
        yield *product, rng.randrange(1024, 2048) * 2.0 ** rng.choice([-10, -11, -24, 0, 1, 2])
        tie = rng.randrange(683, 1365, 2) * 2.0 ** rng.randrange(-4, 2), 3.0
        yield *tie, rng.choice([-1, 0, 1]) * 2.0 ** rng.randrange(-24, -12)


def test_a_packed_multiply_add_rounds_once():
    triples = list(itertools.islice(halves_near_ties(random.Random(3)), 16 * ITEMS))
    data = b"".join(
        struct.pack("<8e", *itertools.chain(*zip(low, high, strict=True)), 0, 0)
        for low, high in zip(triples[::2], triples[1::2], strict=True)
    )
    text = """s_lshl_b32 s2, s2, 12
        v_lshl_add_u32 v2, v0, 4, s2
        global_load_dwordx4 v[4:7], v2, s[0:1]
        s_waitcnt 0
        v_pk_fma_f16 v3, v4, v5, v6
        global_store_dword v2, v3, s[0:1]"""
    launch = kernels.launch(TARGETS[0], text, 0, grid=(8 * ITEMS, 1, 1), workgroup=(ITEMS, 1, 1))
    (outcome,) = machine.run(TARGETS[0], [replace(launch, regions=[Region(MEMORY, data)])])
    exact = [a * b + c for a, b, c in triples]  # These fit in a double.
    once = struct.pack(f"<{len(exact)}e", *exact)
    assert once != struct.pack(f"<{len(exact)}e", *array("f", exact))
    assert kernels.words(outcome)[::4] == array("I", once).tolist()


@pytest.mark.parametrize(("first", "count"), [(0, 1), (1, 1), (6, 4), (62, 4), (70, 2), (0, 9)])
@pytest.mark.parametrize("gpu", TARGETS, ids=str)
def test_a_few_items_store_what_their_waves_have_shuffled(gpu, first, count, tmp_path):
    text = f"""v_mul_lo_u32 v3, v0, v0
        v_cmp_gt_u32 vcc, 128, v0
        s_and_saveexec_bmask m[6:7], vcc
        s_cbranch_execz 2f
        v_xor_b32 v4, 17, v0
        v_lshlrev_b32 v4, 2, v4
        ds_bpermute_b32 v5, v4, v3
        s_waitcnt 0
        v_add_u32 v3, v3, v5
        v_cmp_gt_u32 vcc, {first + count}, v0
        s_and_bmask exec, exec, vcc
        v_cmp_le_u32 vcc, {first}, v0
        s_and_bmask exec, exec, vcc
        s_cbranch_execz 2f
        v_and_b32 v2, 6, v0
        v_lshlrev_b32 v2, 4, v2
        global_store_dword v2, v3, s[0:1]
        2:"""
    wanted = [0] * ITEMS
    for n in range(first, first + count):
        wanted[4 * (n & 6)] = n * n + (n ^ 17) ** 2
    words, (unit,) = run(gpu, text, tmp_path)
    assert words == wanted
    assert ("direct global" in unit) == (count <= 4)


@pytest.mark.parametrize("gpu", TARGETS, ids=str)
def test_an_address_that_is_chosen_by_a_bit_of_the_id_is_direct(gpu, tmp_path):
    text = """v_and_b32 v4, 31, v0
        v_subrev_u32 v5, 16, v4
        v_min_u32 v5, v4, v5
        v_cmp_lt_u32 vcc, 15, v4
        v_cndmask_b32 v6, 0, 1, vcc
        v_lshl_add_u32 v2, v5, 1, v6
        v_and_b32 v7, 0xe0, v0
        v_add_u32 v2, v7, v2
        v_lshlrev_b32 v2, 2, v2
        global_store_dword v2, v0, s[0:1]"""
    words, (unit,) = run(gpu, text, tmp_path)
    assert words == [n // 32 * 32 + n % 2 * 16 + n % 32 // 2 for n in range(ITEMS)]
    assert "direct global" in unit


@pytest.mark.parametrize("dwords", [1, 2, 3, 4])
@pytest.mark.parametrize("gpu", TARGETS, ids=str)
def test_structures_are_taken_apart_and_put_together(gpu, dwords):
    """Each has a stride for the two lowest bits of the id, and one for the rest."""
    strides = [(8, 32), (8, 34), (12, 48), (16, 64), (20, 72), (0, 40), (4, 100), (72, 0), (-8, 32)]
    data = random.Random(dwords).randbytes(1 << 14)
    suffix, last = f"x{dwords}" * (dwords > 1), 7 + dwords
    sums = "\n".join(f"v_add_u32 v{8 + i}, {i + 1}, v{8 + i}" for i in range(dwords))
    for near, far in strides:
        text = f"""v_and_b32 v2, 3, v0
            v_lshrrev_b32 v3, 2, v0
            s_mov_b32 s8, {near}
            s_mov_b32 s9, {far}
            v_mul_lo_u32 v2, v2, s8
            v_mul_lo_u32 v3, v3, s9
            v_add3_u32 v2, v2, v3, 64
            global_load_dword{suffix} v[8:{last}], v2, s[0:1]
            v_mul_lo_u32 v2, v0, {4 * dwords}
            v_add_u32 v2, 8192, v2
            s_waitcnt 0
            {sums}
            global_store_dword{suffix} v2, v[8:{last}], s[0:1]"""
        shape = dict.fromkeys(("grid", "workgroup"), (ITEMS, 1, 1))
        launch = replace(kernels.launch(gpu, text, 0, **shape), regions=[Region(MEMORY, data)])
        places = (64 + n % 4 * near + n // 4 * far for n in range(ITEMS))
        loaded = (struct.unpack_from(f"<{dwords}I", data, place) for place in places)
        wanted = [(word + i + 1) % 2**32 for words in loaded for i, word in enumerate(words)]
        assert kernels.words(*machine.run(gpu, [launch]))[2048:][: len(wanted)] == wanted
