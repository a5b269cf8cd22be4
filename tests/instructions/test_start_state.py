"""What only some Instinct GPUs give a wave at its start."""

import struct

import pytest

from . import assembler, machine
from .machine import Launch, Region
from .targets import Target
from .wave import MEMORY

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
