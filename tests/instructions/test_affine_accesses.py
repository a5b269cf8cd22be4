"""Compiled code loads nearby lanes as runs, in a way that depends on the steps between them."""

import itertools
import struct

import pytest

from .harness import assembler, dialect, machine
from .harness.machine import Launch, Region
from .models.wave import MEMORY

TABLE_BYTES, MIDDLE = 4096, 2048
LOADS = {1: "ubyte", 4: "dword", 8: "dwordx2"}
IN_A_KERNEL = 16


def kernel(target, size, patterns):
    """A pattern has a step for each of the low bits of the lane's number."""
    lines = ["v_lshlrev_b32 v1, 3, v0"]
    for index, steps in enumerate(patterns):
        lines.append(f"v_mov_b32 v2, {MIDDLE}")
        for bit, step in enumerate(steps):
            lines += [f"v_bfe_u32 v3, v0, {bit}, 1", f"v_mul_i32_i24 v3, {size * step}, v3"]
            lines.append("v_add_u32 v2, v2, v3")
        first = 8 + 2 * index
        to = f"v[{first}:{first + 1}]" if size == 8 else f"v{first}"
        lines += [f"v_mov_b32 v{first + 1}, 0", f"global_load_{LOADS[size]} {to}, v2, s[0:1]"]
    lines.append("s_waitcnt 0")
    for index in range(len(patterns)):
        lines.append(f"v_add_u32 v2, {TABLE_BYTES + 8 * target.lanes * index}, v1")
        lines.append(f"global_store_dwordx2 v2, v[{8 + 2 * index}:{9 + 2 * index}], s[0:1]")
    return dialect.for_lanes(target, "\n".join([*lines, "s_endpgm"]))


@pytest.mark.parametrize("size", LOADS)
def test_every_pattern_of_steps(target, rng, size):
    patterns = list(itertools.product((0, 1, 4), (0, 2, 8, -1), (0, 4, -8, 32), (0, 8)))
    batches = [patterns[at : at + IN_A_KERNEL] for at in range(0, len(patterns), IN_A_KERNEL)]
    table, shape = rng.randbytes(TABLE_BYTES), (target.lanes, 1, 1)
    memory = [Region(MEMORY, table + bytes(8 * target.lanes * IN_A_KERNEL))]
    codes = assembler.assemble(target, [kernel(target, size, batch) for batch in batches])
    launches = [Launch(code, memory, MEMORY, grid=shape, workgroup=shape) for code in codes]
    for batch, outcome in zip(batches, machine.run(target, launches), strict=True):
        assert outcome.status == "done", outcome
        got = struct.iter_unpack(f"<{target.lanes}Q", outcome.memory[MEMORY][TABLE_BYTES:])
        for steps, values in zip(batch, got, strict=True):
            places = (
                MIDDLE + size * sum(step * (lane >> bit & 1) for bit, step in enumerate(steps))
                for lane in range(target.lanes)
            )
            assert list(values) == [
                int.from_bytes(table[at : at + size], "little") for at in places
            ]
