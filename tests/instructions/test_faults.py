"""A fault names its kind, instruction, lane and address, and a stray write changes nothing."""

import random

import pytest

from .harness import checker, dialect
from .harness.checker import BODY, INPUT
from .harness.machine import SCRATCH_APERTURE
from .harness.targets import Target
from .models import families
from .models.buffers import Resource
from .models.wave import ALL_LANES, LANES, MEMORY, MEMORY_BYTES, Wave

END = MEMORY + MEMORY_BYTES
LANE = 21
# Whether each writes. v[0:1] is the address, v2 its offset from s[4:5] and from the buffer s[8:11].
VECTOR_ACCESSES = {
    "global_load_dword v4, v[0:1], off": False,
    "global_load_ubyte v4, v2, s[4:5]": False,
    "global_store_dwordx4 v[0:1], v[4:7], off": True,
    "global_atomic_add v[0:1], v4, off": True,
    "flat_load_dwordx2 v[4:5], v[0:1]": False,
    "flat_store_short v[0:1], v4": True,
    "buffer_load_dword v4, v2, s[8:11], s12 offen": False,
    "buffer_store_dword v4, v2, s[8:11], s12 offen": True,
}


def wave_with(target, address):
    """A wave in which one lane has this address, and the others have good ones."""
    wave = Wave.random(random.Random(0), memory=True, private=4, lanes=target.lanes)
    wave.exec = ALL_LANES
    addresses = [address if lane == LANE else MEMORY + 16 * lane for lane in range(LANES)]
    wave.fill(0, addresses, 2)
    wave.fill(2, [each - MEMORY for each in addresses])
    wave.set_scalar(2, address, 2)
    wave.set_scalar(4, MEMORY, 2)
    wave.set_scalar(8, Resource(target, 0, 0xFFFFFFFF).bits, 4)
    wave.s[12] = 0
    return wave


def run(target, text, wave):
    (outcome,) = checker.execute(target, [f"s_nop 0\n{text}"], [wave])
    return outcome


def assert_fault(target, outcome, kind, text):
    assert (outcome.status, outcome.pc) == (kind, BODY + 4), outcome
    assert outcome.detail.startswith(dialect.spelling(target.name, text.split()[0]))


@pytest.mark.parametrize("text", VECTOR_ACCESSES)
def test_one_stray_lane(target, text):
    wave = wave_with(target, END + 64)
    outcome = run(target, text, wave)
    assert_fault(target, outcome, "unmapped", text)
    assert (outcome.lane, outcome.address, outcome.write) == (LANE, END + 64, VECTOR_ACCESSES[text])

    wave.exec ^= 1 << LANE
    assert run(target, text, wave).status == "done"


def test_access_that_runs_off_the_end(target):
    text = "global_load_dwordx4 v[4:7], v[0:1], off"
    assert run(target, text, wave_with(target, END - 16)).status == "done"
    outcome = run(target, text, wave_with(target, END - 12))
    assert_fault(target, outcome, "unmapped", text)
    assert outcome.lane == LANE
    assert END - 12 <= outcome.address <= END


@pytest.mark.parametrize(
    ("text", "address", "kind", "lane"),
    [
        ("global_load_dword v4, v[0:1], off", 0, "unmapped", LANE),
        ("global_store_dword v[0:1], v4, off", INPUT, "read-only", LANE),
        ("global_atomic_or v[0:1], v4, off", INPUT, "read-only", LANE),
        ("flat_load_dword v4, v[0:1]", 0x1234_0000_0000_0000, "aperture", LANE),
        ("flat_store_dword v[0:1], v4", SCRATCH_APERTURE + 0x100_0000, "scratch", LANE),
        ("s_load_dword s0, s[2:3], 0", END, "unmapped", -1),
        ("s_store_dword s0, s[2:3], 0", INPUT, "read-only", -1),
    ],
)
def test_kinds_of_memory_fault(target, text, address, kind, lane):
    if text.split()[0] not in dialect.names(target.name):
        pytest.skip(f"{target.name} has no scalar stores")
    outcome = run(target, text, wave_with(target, address))
    assert_fault(target, outcome, kind, text)
    assert outcome.lane == lane
    assert kind == "scratch" or outcome.address == address


def test_jump_to_unmapped_memory(target):
    outcome = run(target, "s_setpc_b64 s[2:3]", wave_with(target, END))
    assert (outcome.status, outcome.pc) == ("fetch", END)


def test_trap(target):
    assert_fault(target, run(target, "s_trap 2", wave_with(target, 0)), "trap", "s_trap")


@pytest.mark.parametrize(("text", "messages"), [("s_sethalt 1", 0), ("s_sendmsghalt 1", 1)])
def test_halt(target, text, messages):
    outcome = run(target, text, wave_with(target, 0))
    assert_fault(target, outcome, "halt", text)
    assert outcome.interrupts == messages
    assert run(target, "s_sethalt 0", wave_with(target, 0)).status == "done"


def test_illegal_instruction(target):
    outcome = run(target, ".long 0xffffffff", wave_with(target, 0))
    assert (outcome.status, outcome.pc) == ("illegal", BODY + 4)
    for text in ("s_code_end", "v_illegal") if target.generation > 9 else ():
        assert_fault(target, run(target, text, wave_with(target, 0)), "illegal", text)
    assert run(target, "s_branch 1f\n.long 0xffffffff\n1:", wave_with(target, 0)).status == "done"


def test_store_from_lds_with_a_vector_offset():
    """No assembler writes this."""
    target = Target("gfx90a", 64)
    outcome = run(target, ".long 0xE0F51000, 0x08010000", wave_with(target, 0))
    assert (outcome.status, outcome.pc) == ("unsupported", BODY + 4)


def test_each_row_without_a_meaning_fails_by_name(target):
    names = list(filter(families.is_unsupported, families.table_rows(target)))
    texts = [f"s_nop 0\n.quad {dialect.bare_encoding(target.name, name):#x}, 0" for name in names]
    outcomes = checker.execute(target, texts, [wave_with(target, 0)] * len(texts))
    for name, outcome in zip(names, outcomes, strict=True):
        assert_fault(target, outcome, "unsupported", name)


@pytest.mark.parametrize(
    "text",
    ["s_sendmsg 9", "s_getreg_b32 s0, hwreg(40)"],
)
def test_unsupported_use_is_named(target, text):
    assert_fault(target, run(target, text, wave_with(target, 0)), "unsupported", text)
