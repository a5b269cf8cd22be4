"""What a descriptor gives a wave at its start, by LLVM's AMDGPUUsage and AMD's manuals."""

import itertools
import math
import struct

import pytest

from harness import ONE_OF_EACH_FAMILY

from .harness import assembler, kernels, machine
from .harness.machine import Launch, Region
from .harness.targets import Target, targets_of
from .models.wave import MEMORY

EVERY_TARGET = [target for gpu in ONE_OF_EACH_FAMILY for target in targets_of(gpu)]
each_target = pytest.mark.parametrize("each", EVERY_TARGET, ids=str)
STORE_S8_TO_S11 = "s_store_dwordx4 s[8:11], s[0:1], s12\ns_dcache_wb\ns_endpgm"


def preloading(gpu, first, count):
    """Firmware that preloads starts 256 bytes in."""
    moves = "".join(f"s_mov_b32 s{8 + index}, s{2 + index}\n" for index in range(4))
    text = f"s_trap 2\n.fill 63, 4, 0\n{moves}s_mov_b32 s12, 0\n{STORE_S8_TO_S11}"
    (code,) = assembler.assemble(Target(gpu), [text])
    regions = [Region(MEMORY, struct.pack("<8I", *range(10, 18)))]
    launch = Launch(code, regions, arguments=MEMORY, preload=(first, count))
    return machine.run(Target(gpu), [launch])[0]


@pytest.mark.parametrize("gpu", ["gfx90a", "gfx942"])
def test_arguments_are_preloaded_before_the_workgroup_ids(gpu):
    assert struct.unpack_from("<4I", preloading(gpu, 4, 3).memory[MEMORY]) == (14, 15, 16, 0)


def test_a_preload_past_mapped_memory_is_refused():
    outcome = preloading("gfx942", 7, 3)
    assert outcome.status == "refused"
    assert "preloads" in outcome.detail


def test_workgroups_are_dealt_to_the_chiplets():
    target = Target("gfx942")
    text = f"s_getreg_b32 s8, hwreg(HW_REG_XCC_ID)\ns_lshl_b32 s12, s2, 4\n{STORE_S8_TO_S11}"
    zeros = "s_mov_b32 s9, 0\ns_mov_b64 s[10:11], 0\n"
    (code,) = assembler.assemble(target, [zeros + text])
    launch = Launch(code, [Region(MEMORY, bytes(64))], arguments=MEMORY, grid=(256, 1, 1))
    (outcome,) = machine.run(target, [launch])
    assert struct.unpack("<16I", outcome.memory[MEMORY])[::4] == (0, 1, 2, 3)


def recording(target, registers, count, **settings):
    """A launch in which each of `count` work-items stores these four registers, in any order."""
    moves = "".join(f"v_mov_b32 v{4 + index}, {name}\n" for index, name in enumerate(registers))
    text = f"""{settings.pop("before", "")}
        {moves}
        v_mov_b32 v8, 0
        v_mov_b32 v9, 16
        global_atomic_add v9, v8, v9, s[0:1] glc
        s_waitcnt 0
        global_store_dwordx4 v9, v[4:7], s[0:1] offset:16"""
    return kernels.launch(target, text, 4 + 4 * count, is_unordered=True, **settings)


def records(outcome):
    words = kernels.words(outcome)
    return sorted(tuple(words[at : at + 4]) for at in range(4, len(words), 4))


def record(target, registers, count, **settings):
    return records(*machine.run(target, [recording(target, registers, count, **settings)]))


def positions(size):
    return list(itertools.product(*map(range, size)))


@each_target
def test_only_the_enabled_work_item_ids_are_given(each):
    """The first shape has whole waves, which compiled code merges. The second is partial."""
    launches, wanted = [], []
    for grid, size in [((32, 4, 2), (16, 4, 2)), ((7, 5, 4), (5, 3, 3))]:
        for axes in (3, 1, 2):
            registers = ["v0", "v1", "v2"][: 1 if each.packed_ids else axes] + ["0"] * 3
            shape = {"grid": grid, "workgroup": size, "work_item_ids": "xyz"[:axes]}
            launches.append(recording(each, registers[:4], math.prod(grid), **shape))
            ids = [
                [place[axis] % size[axis] * (axis < axes) for axis in range(3)]
                for place in positions(grid)
            ]
            if each.packed_ids:
                ids = [[x | y << 10 | z << 20, 0, 0] for x, y, z in ids]
            wanted.append(sorted((*three, 0) for three in ids))
    assert [records(outcome) for outcome in machine.run(each, launches)] == wanted


@pytest.mark.parametrize("gpu", ONE_OF_EACH_FAMILY)
def test_only_the_enabled_workgroup_ids_are_given(gpu):
    target, grid = targets_of(gpu)[0], (2, 3, 4)
    launches, wanted = [], []
    for axes in ("", "x", "y", "z", "xy", "xz", "yz", "xyz"):
        if target.generation == 12:
            valid = "y" in axes or "z" in axes
            registers = ["ttmp9", "ttmp7" if valid else "0", "ttmp8", "0"]
            rows = [
                (x, y * valid | z * ("z" in axes) << 16, valid << 30, 0)
                for x, y, z in positions(grid)
            ]
        else:
            registers = ["s2", "s3", "s4"][: len(axes)] + ["0"] * (4 - len(axes))
            rows = [
                (*(place["xyz".index(axis)] for axis in axes), *[0] * (4 - len(axes)))
                for place in positions(grid)
            ]
        shape = {"grid": grid, "workgroup": (1, 1, 1), "workgroup_ids": axes}
        launches.append(recording(target, registers, math.prod(grid), **shape))
        wanted.append(sorted(rows))
    assert [records(outcome) for outcome in machine.run(target, launches)] == wanted


@each_target
def test_workgroup_info_follows_the_ids(each):
    count = 2 * each.lanes + 1
    shape = {"grid": (count, 1, 1), "workgroup": (4 * each.lanes, 1, 1), "workgroup_ids": ""}
    got = record(each, ["v0", "s2", "0", "0"], count, inverted={"rsrc2": 1 << 10}, **shape)
    at = 6 if each.family in ("gcn5", "cdna1", "cdna2", "rdna1") else 20
    infos = [3 | (wave << at | (wave == 0) << 31) * (each.generation < 12) for wave in range(3)]
    assert got == [(item, infos[item // each.lanes], 0, 0) for item in range(count)]


@pytest.mark.parametrize("each", targets_of("gfx1010"), ids=str)
def test_a_wave_can_ask_for_its_number(each):
    before = "s_get_waveid_in_workgroup s8\ns_waitcnt lgkmcnt(0)"
    shape = {"grid": (512, 1, 1), "workgroup": (256, 1, 1)}
    got = record(each, ["v0", "s8", "0", "0"], 512, before=before, **shape)
    assert got == sorted([(item, item // each.lanes, 0, 0) for item in range(256)] * 2)


def test_cdna3_gives_the_packet_and_the_ids_in_trap_registers():
    target, shape = Target("gfx942"), {"grid": (256, 3, 2), "workgroup": (128, 1, 1)}
    assert record(target, ["ttmp8", "ttmp9", "ttmp10", "ttmp11"], 1536, **shape) == sorted(
        positions((2, 3, 2, 2)) * 64
    )
    assert set(record(target, ["ttmp4", "ttmp5", "ttmp6", "ttmp7"], 64)) == {
        (0, 0, machine.PACKET % 2**32, machine.PACKET >> 32)
    }


def test_rdna4_gives_the_numbers_of_the_packet_and_the_wave():
    target, shape = Target("gfx1201", 32), dict.fromkeys(("grid", "workgroup"), (64, 1, 1))
    launch = recording(target, ["v0", "ttmp8", "0", "0"], 64, workgroup_ids="x", **shape)
    launch.regions.append(Region(machine.QUEUE, struct.pack("<8xQ", machine.PACKET - 5 * 64)))
    wanted = [(item, item // 32 << 25 | 5, 0, 0) for item in range(64)]
    assert records(*machine.run(target, [launch])) == wanted


def test_private_size_is_rounded_up_to_dwords(target):
    settings = {"user_sgprs": ("arguments", "private_size"), "private_bytes": 13}
    assert set(record(target, ["s2", "0", "0", "0"], target.lanes, **settings)) == {(16, 0, 0, 0)}


@pytest.mark.parametrize("gpu", ["gfx942", "gfx1100", "gfx1201"])
def test_scratch_is_out_of_reach_unless_it_is_enabled(gpu):
    target, text = Target(gpu), "v_mov_b32 v0, 0\nscratch_store_dword v0, v0, off"
    launches = [
        kernels.launch(target, text, 1, private_bytes=16, inverted={"rsrc2": bit}) for bit in (0, 1)
    ]
    assert [outcome.status for outcome in machine.run(target, launches)] == ["done", "scratch"]


# GPR_ALLOC for 32 blocks of VGPRs and 104 SGPRs, and LDS_ALLOC for 5120 bytes, in the layouts that
# Linux's trap handlers read.
ALLOCATIONS = {
    Target("gfx908"): (6 << 24 | 31 << 8, 20 << 12),
    Target("gfx90a"): (6 << 24 | 31 << 12 | 31 << 6, 20 << 12),
    Target("gfx950"): (6 << 24 | 31 << 12 | 31 << 6, 20 << 12),
    Target("gfx1030", 32): (63 << 8, 20 << 12),
    Target("gfx1100"): (31 << 12, 20 << 12),
    Target("gfx1201", 32): (63 << 12, 10 << 12),
}


@pytest.mark.parametrize("each", ALLOCATIONS, ids=str)
def test_mode_and_allocations(each):
    before = "s_getreg_b32 s8, hwreg(5)\ns_getreg_b32 s9, hwreg(6)\ns_getreg_b32 s10, hwreg(1)"
    settings = {"lds_bytes": 5120, "mode": 0x3B4, "inverted": {"rsrc1": 1 << 26}}
    got = record(each, ["s8", "s9", "s10", "0"], each.lanes, before=before, **settings)
    mode = 1 << 23 | (0xB4 if each.generation == 12 else 0x3B4)
    assert set(got) == {(*ALLOCATIONS[each], mode, 0)}


REFUSED = [
    ("entry", 4, "aligned to 256"),
    ("rsrc1", 1 << 22, "DEBUG_MODE"),
    ("rsrc2", 2 << 1, "more registers than its USER_SGPR_COUNT"),
    ("rsrc2", 16 << 1, "USER_SGPR_COUNT is more than 16"),
    ("rsrc2", 1 << 11, "ENABLE_VGPR_WORKITEM_ID"),
    *(("rsrc2", 1 << bit, "ENABLE_EXCEPTION_") for bit in (13, 14, *range(24, 31))),
    ("rsrc3", 1, "SHARED_VGPR_COUNT"),
    ("rsrc3", 1 << 10, "TRAP_ON_START"),
    ("rsrc3", 1 << 11, "TRAP_ON_END"),
]


def test_fields_that_are_not_emulated_are_refused_by_name():
    target = Target("gfx1100")
    launches = [kernels.launch(target, "", 1, inverted={word: bits}) for word, bits, _ in REFUSED]
    for outcome, (_, _, name) in zip(machine.run(target, launches), REFUSED, strict=True):
        assert outcome.status == "refused"
        assert name in outcome.detail


@pytest.mark.parametrize(("gpu", "rsrc3"), [("gfx1100", 0x3F0), ("gfx1201", 0x2FF0)])
def test_fields_for_scheduling_and_prefetch_are_accepted(gpu, rsrc3):
    inverted = {"rsrc1": 0xE310_0C00, "rsrc3": rsrc3}
    assert kernels.run(Target(gpu), "", 1, inverted=inverted) == [0]
