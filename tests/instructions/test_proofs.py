"""What the kernel IR proves needs no guard, and what it cannot prove must keep one.

Each case leaves a byte address in v2 and a number in s9. `s_sleep` then ends the unit, so the next
one, which stores s9 at v2, starts with no knowledge but the proof.
"""

import pytest

from .harness import kernels, machine
from .harness.targets import Target

GFX90A, ITEMS = Target("gfx90a"), 256
ADDRESS = "v_lshlrev_b32 v2, 2, v0"
CALL = "s_getpc_b64 s[4:5]\n{0}: s_add_u32 s4, s4, 9f - {0}b\ns_addc_u32 s5, s5, 0\n"
CALL += "s_swappc_b64 s[30:31], s[4:5]"
FUNCTION = "s_branch 8f\n9: s_add_u32 s9, s9, 1\ns_setpc_b64 s[30:31]\n8:"
WAVE = "v_readfirstlane_b32 s8, v0\ns_lshr_b32 s8, s8, 6"

# By name: the code, the item's place and number, and whether v2 and s9 are proved.
CASES = {
    "ids": (f"{ADDRESS}\ns_mov_b32 s9, 7", lambda n: (n, 7), True),
    "an argument": (
        f"s_load_dword s9, s[0:1], {8 * ITEMS}\ns_waitcnt 0\ns_add_u32 s9, s9, 4\n"
        "v_mul_lo_u32 v2, v0, s9",
        lambda n: (n, 4),
        True,
    ),
    "past a loop": (
        f"{ADDRESS}\ns_mov_b32 s9, 7\ns_mov_b32 s8, 3\n"
        "1: s_sub_u32 s8, s8, 1\ns_cmp_lg_u32 s8, 0\ns_cbranch_scc1 1b",
        lambda n: (n, 7),
        True,
    ),
    "past two calls": (
        f"{ADDRESS}\n{CALL.format(1)}\n{CALL.format(2)}\n{FUNCTION}\ns_mov_b32 s9, 7",
        lambda n: (n, 7),
        True,
    ),
    "after a branch": (
        "v_cmp_gt_u32 vcc, 9, v0\ns_and_saveexec_b64 s[6:7], vcc\ns_cbranch_execz 1f\n"
        f"v_mov_b32 v3, 1\n1: s_or_b64 exec, exec, s[6:7]\n{ADDRESS}\ns_mov_b32 s9, 7",
        lambda n: (n, 7),
        True,
    ),
    "written in some lanes": (
        f"{ADDRESS}\ns_mov_b32 s9, 7\nv_cmp_gt_u32 vcc, 2, v0\ns_and_saveexec_b64 s[6:7], vcc\n"
        "v_xor_b32 v2, 4, v2\ns_or_b64 exec, exec, s[6:7]",
        lambda n: (n ^ (n < 2), 7),
        False,
    ),
    "a branch that some waves take": (
        f"{ADDRESS}\ns_mov_b32 s9, 7\n{WAVE}\ns_cmp_eq_u32 s8, 2\ns_cbranch_scc0 1f\n"
        f"s_mov_b32 s9, 8\nv_add_u32 v2, {4 * ITEMS}, v2\n1:",
        lambda n: (n + ITEMS, 8) if n // 64 == 2 else (n, 7),
        False,
    ),
    "a loop that waves leave in turn": (
        f"{ADDRESS}\ns_mov_b32 s9, 0\n{WAVE}\n"
        "1: s_add_u32 s9, s9, 1\nv_add_u32 v2, 4, v2\ns_cmp_le_u32 s9, s8\ns_cbranch_scc1 1b",
        lambda n: (n + n // 64 + 1, n // 64 + 1),
        False,
    ),
    "an indexed write": (
        f"{ADDRESS}\ns_mov_b32 s9, 7\n{WAVE}\ns_mov_b32 m0, 1\ns_nop 0\ns_movreld_b32 s8, s8",
        lambda n: (n, n // 64),
        False,
    ),
    "a jump that is not known": (
        f"{ADDRESS}\ns_mov_b32 s9, 7\n{WAVE}\ns_lshl_b32 s8, s8, 2\ns_getpc_b64 s[4:5]\n"
        "1: s_add_u32 s8, s8, 2f - 1b\ns_add_u32 s4, s4, s8\ns_addc_u32 s5, s5, 0\n"
        "s_setpc_b64 s[4:5]\n2:" + "\ns_add_u32 s9, s9, 1" * 3,
        lambda n: (n, 10 - n // 64),
        False,
    ),
}


def run(text, folder, **settings):
    text += "\ns_sleep 0\nv_mov_b32 v3, s9\nglobal_store_dword v2, v3, s[0:1]"
    shape = dict.fromkeys(("grid", "workgroup"), (ITEMS, 1, 1))
    launch = kernels.launch(GFX90A, text, 2 * ITEMS + 1, **shape)
    return kernels.words(*machine.run_on(machine.dumping_path(folder) | settings, GFX90A, [launch]))


def last_unit_is_proved(folder):
    (listing,) = (
        text for path in folder.glob("*_workgroup*.wave") if "STORE" in (text := path.read_text())
    )
    return "direct" in listing and "IS_LINEAR" not in listing


@pytest.mark.parametrize("name", CASES)
def test_proof(name, tmp_path):
    text, result, is_proved = CASES[name]
    wanted = [0] * (2 * ITEMS + 1)
    for place, number in map(result, range(ITEMS)):
        wanted[place] = number
    assert run(text, tmp_path) == wanted
    if is_proved:
        assert last_unit_is_proved(tmp_path)


def test_without_proofs_the_same_unit_has_a_guard(tmp_path):
    run(CASES["ids"][0], tmp_path, WAVEJIT_DISABLE="proofs")
    assert not last_unit_is_proved(tmp_path)
