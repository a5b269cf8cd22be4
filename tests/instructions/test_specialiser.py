"""Compilers' usual ways of making an address must give direct accesses.

Speed rests on this, and a unit that calls the interpreter's handler would still be right.
"""

import re
import struct
from array import array

import pytest

from .harness import assembler, machine
from .harness.machine import Launch, Region
from .harness.targets import Target

GFX90A = Target("gfx90a")
DATA, WORDS, WIDTH, WORKGROUPS = 0x7F30_0000_0000, 1 << 14, 200, 4
RESULTS = 0x7F31_0000_0000
# s[0:1] is the data and s2 the workgroup. Each case leaves in v10 the word at its index.
START = f"""
    s_load_dword s4, s[0:1], {4 * WIDTH}
    v_and_b32 v1, 0x3ff, v0
    v_bfe_u32 v2, v0, 10, 10
    v_lshl_add_u32 v3, s2, 6, v1
    v_mov_b32 v10, 0
    v_mov_b32 v9, s1"""
FROM_V4 = """
    v_add_co_u32 v4, vcc, s0, v4
    v_addc_co_u32 v5, vcc, v9, v5, vcc
    global_load_dword v10, v[4:5], off"""
SIGNED = f"v_ashrrev_i32 v5, 31, v4\nv_lshlrev_b64 v[4:5], 2, v[4:5]{FROM_V4}"
END = f"""
    v_mbcnt_lo_u32_b32 v4, -1, 0
    v_mbcnt_hi_u32_b32 v4, -1, v4
    v_lshl_add_u32 v4, s2, 6, v4
    v_lshlrev_b32 v4, 2, v4
    s_mov_b32 s0, 0
    s_mov_b32 s1, {RESULTS >> 32}
    global_store_dword v4, v10, s[0:1]
    s_endpgm"""
# By name: the workgroup's width, the code, and the index from the item's x, y and workgroup.
CASES = {
    "signed": (64, f"v_add_u32 v4, 7, v3\n{SIGNED}", lambda x, y, group: 64 * group + x + 7),
    "shifted pair": (
        64,
        f"v_mov_b32 v2, 0\nv_ashrrev_i64 v[4:5], 30, v[2:3]{FROM_V4}",
        lambda x, y, group: 64 * group + x,
    ),
    "rows": (
        16,
        f"v_mad_u64_u32 v[4:5], s[6:7], v2, s4, v[2:3]\nv_add_u32 v4, v4, v3\n{SIGNED}",
        lambda x, y, group: y * WIDTH + y + 64 * group + x,
    ),
    "columns": (
        8,
        f"v_mul_lo_u32 v4, v1, s4\nv_add_u32 v4, v4, v2\n{SIGNED}",
        lambda x, y, group: x * WIDTH + y,
    ),
    "bounds by a maximum": (
        16,
        "v_max_i32 v4, v3, v2\nv_cmp_gt_i32 vcc, s4, v4\ns_and_saveexec_b64 s[6:7], vcc\n"
        f"s_cbranch_execz 1f\nv_mov_b32 v4, v3\n{SIGNED}\n1: s_or_b64 exec, exec, s[6:7]",
        lambda x, y, group: (64 * group + x) * (64 * group + x < WIDTH),
    ),
    "through LDS, backwards": (
        64,
        "v_lshlrev_b32 v4, 2, v1\nds_write_b32 v4, v3\nv_xor_b32 v4, 0xfc, v4\nds_read_b32 v10, v4",
        lambda x, y, group: 64 * group + 63 - x,
    ),
    "loop": (
        64,
        "s_mov_b32 s5, 5\nv_lshlrev_b32 v4, 2, v3\ns_branch 1f\n"
        "1: global_load_dword v10, v4, s[0:1]\nv_lshl_add_u32 v4, s4, 2, v4\n"
        "s_sub_u32 s5, s5, 1\ns_cmp_lg_u32 s5, 0\ns_cbranch_scc1 1b",
        lambda x, y, group: 64 * group + x + 4 * WIDTH,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_access_is_direct(name, tmp_path):
    width, text, index = CASES[name]
    launch = Launch(
        *assembler.assemble(GFX90A, [f"{START}\n{text}{END}"]),
        [
            Region(DATA, array("I", range(WORDS)).tobytes()),
            Region(RESULTS, bytes(256 * WORKGROUPS)),
        ],
        arguments=DATA,
        grid=(width * WORKGROUPS, 64 // width, 1),
        workgroup=(width, 64 // width, 1),
        lds_bytes=256,
    )
    (outcome,) = machine.run_on(machine.dumping_path(tmp_path), GFX90A, [launch])

    wanted = [index(n % width, n // width, group) for group in range(WORKGROUPS) for n in range(64)]
    assert list(struct.unpack(f"<{len(wanted)}I", outcome.memory[RESULTS])) == wanted
    listings = "".join(path.read_text() for path in tmp_path.glob("*.wave"))
    accesses = re.findall(r"= (?:LOAD|STORE) .*", listings)
    assert accesses
    assert [access for access in accesses if "direct" not in access] == []
    assert ("enter," in listings) == (name == "loop")


# v3 is the item's number in the grid, and s4 the workgroup's width. Each case leaves a word in v10.
WORKGROUP_START = """
    v_and_b32 v1, 0x3ff, v0
    v_bfe_u32 v2, v0, 10, 10
    s_mov_b32 s4, {width}
    s_mul_i32 s5, s2, {items}
    v_mad_u32_u24 v3, v2, s4, v1
    v_add_u32 v3, s5, v3"""
WORKGROUP_END = "v_lshlrev_b32 v4, 2, v3\nglobal_store_dword v4, v10, s[0:1]\ns_endpgm"
ITEM = "v_lshl_add_u32 v10, v3, 10, v2"
# By name: the workgroup's shape, the code, the word from the item's number and y, and whether the
# whole kernel is one unit for the workgroup.
WORKGROUPS_BY_NAME = {
    "line": ((256, 1), ITEM, lambda n, y: n << 10, True),
    "three waves": ((192, 1), ITEM, lambda n, y: n << 10, True),
    "tile": ((16, 16), ITEM, lambda n, y: (n << 10) + y, True),
    "uneven rows": ((12, 16), ITEM, lambda n, y: (n << 10) + y, True),
    "first lane": (
        (256, 1),
        "v_readfirstlane_b32 s6, v3\nv_mov_b32 v10, s6",
        lambda n, y: n // 64 * 64,
        True,
    ),
    "some waves": (
        (256, 1),
        "v_cmp_gt_u32 vcc, 70, v1\nv_cndmask_b32 v10, 5, v3, vcc",
        lambda n, y: n if n % 256 < 70 else 5,
        True,
    ),
    "the wave's SIMD": (
        (256, 1),
        "s_getreg_b32 s6, hwreg(HW_REG_HW_ID, 4, 2)\nv_mov_b32 v10, s6",
        lambda n, y: n // 64 % 4,
        True,
    ),
}


def run_workgroups(shape, text, words, folder):
    items = shape[0] * shape[1]
    start = WORKGROUP_START.format(width=shape[0], items=items)
    launch = Launch(
        *assembler.assemble(GFX90A, [f"{start}\n{text}\n{WORKGROUP_END}"]),
        [Region(RESULTS, bytes(4 * words))],
        arguments=RESULTS,
        grid=(shape[0] * WORKGROUPS, shape[1], 1),
        workgroup=(*shape, 1),
    )
    (outcome,) = machine.run_on(machine.dumping_path(folder), GFX90A, [launch])
    return outcome, any(folder.glob("*_workgroup*.wave"))


@pytest.mark.parametrize("name", WORKGROUPS_BY_NAME)
def test_a_workgroup_runs_as_one(name, tmp_path):
    (width, height), text, word, possible = WORKGROUPS_BY_NAME[name]
    count = width * height * WORKGROUPS
    outcome, is_whole = run_workgroups((width, height), text, count, tmp_path)
    wanted = [word(n, n // width % height) for n in range(count)]
    assert list(struct.unpack(f"<{count}I", outcome.memory[RESULTS])) == wanted
    assert is_whole == possible


@pytest.mark.parametrize(
    "address", ["", "v_bfrev_b32 v3, v3\nv_bfrev_b32 v3, v3"], ids=["linear", "any"]
)
def test_waves_of_one_unit_fault_in_their_own_place(address, tmp_path):
    outcome, is_whole = run_workgroups((256, 1), address, 3 * 256 + 2 * 64 + 5, tmp_path)
    assert is_whole
    place = outcome.status, outcome.workgroup, outcome.wave, outcome.lane
    assert place == ("unmapped", (3, 0, 0), 2, 5)


def test_a_shuffle_by_a_known_distance_needs_no_handler(tmp_path):
    """As __shfl_down does it, in groups of 16."""
    text = """
        v_mbcnt_lo_u32_b32 v5, -1, 0
        v_mbcnt_hi_u32_b32 v5, -1, v5
        v_and_b32 v6, 15, v5
        v_add_u32 v7, 4, v5
        v_cmp_gt_u32 vcc, 12, v6
        v_cndmask_b32 v5, v5, v7, vcc
        v_lshlrev_b32 v5, 2, v5
        v_mul_lo_u32 v6, v3, v3
        ds_bpermute_b32 v10, v5, v6"""
    count = 64 * WORKGROUPS
    outcome, _ = run_workgroups((64, 1), text, count, tmp_path)
    wanted = [(n + 4 * (n % 16 < 12)) ** 2 for n in range(count)]
    assert list(struct.unpack(f"<{count}I", outcome.memory[RESULTS])) == wanted
    listings = "".join(path.read_text() for path in tmp_path.glob("*.wave"))
    sources = re.findall(r"= GATHER_LANES \S+ (\S+)", listings)
    assert sources
    assert all(f"{source}:1 = LANE_CONSTANT" in listings for source in sources)


@pytest.mark.parametrize("lanes", [0, 1])
def test_comparing_scalars_follows_a_wider_exec(lanes, tmp_path):
    """The unit after the barrier starts with few lanes."""
    text = f"""
        s_and_saveexec_b64 s[8:9], {lanes}
        s_barrier
        s_or_b64 exec, exec, s[8:9]
        v_cmp_ge_i32 vcc, s4, 64
        s_bcnt1_i32_b64 s6, vcc
        s_cmp_eq_u32 s6, 64
        s_cbranch_scc1 1f
        s_mov_b32 s6, 99
    1:  s_barrier
        v_mov_b32 v10, s6"""
    count = 64 * WORKGROUPS
    outcome, _ = run_workgroups((64, 1), text, count, tmp_path)
    wanted = [64] * count
    assert list(struct.unpack(f"<{count}I", outcome.memory[RESULTS])) == wanted


@pytest.mark.parametrize("register", ["s0", "s1", "s9"])
def test_each_wave_keeps_its_own_scalar_across_conflicting_accesses(register, tmp_path):
    text = f"""
        s_mov_b64 s[20:21], s[0:1]
        v_readfirstlane_b32 {register}, v3
        s_sleep 0
        v_lshlrev_b32 v4, 2, v3
        global_load_dword v5, v4, s[20:21]
        v_mov_b32 v10, {register}
        global_atomic_add v4, v10, s[20:21]
        s_endpgm"""
    count = 256 * WORKGROUPS
    outcome, _ = run_workgroups((256, 1), text, count, tmp_path)
    wanted = [n // 64 * 64 for n in range(count)]
    assert list(struct.unpack(f"<{count}I", outcome.memory[RESULTS])) == wanted


def test_a_clamp_at_the_top_leaves_other_workgroups_whole(tmp_path):
    """Each wave has one row, so only a whole workgroup there lacks affine addresses."""
    width, height = 512, 8
    text = f"""
        v_and_b32 v1, 0x3ff, v0
        v_bfe_u32 v2, v0, 10, 10
        v_lshl_add_u32 v1, s2, 6, v1
        v_lshl_add_u32 v2, s3, 2, v2
        v_max_i32 v3, 1, v2
        v_lshl_add_u32 v3, v3, 9, v1
        v_lshl_add_u32 v2, v2, 9, v1
        v_lshlrev_b32 v3, 2, v3
        v_lshlrev_b32 v2, 2, v2
        global_load_dword v4, v3, s[0:1]
        s_waitcnt 0
        v_add_u32 v2, {4 * width * height}, v2
        global_store_dword v2, v4, s[0:1]
        s_endpgm"""
    image = array("I", range(width * height)).tobytes()
    launch = Launch(
        *assembler.assemble(GFX90A, [text]),
        [Region(DATA, image + bytes(len(image)))],
        arguments=DATA,
        grid=(width, height, 1),
        workgroup=(64, 4, 1),
    )
    (outcome,) = machine.run_on(machine.dumping_path(tmp_path), GFX90A, [launch])
    assert outcome.memory[DATA][len(image) :] == image[4 * width : 8 * width] + image[4 * width :]
    assert any(tmp_path.glob("*_workgroup*.wave"))
    assert not any(tmp_path.glob("*_cohort*.wave"))
