"""Branches, calls, hardware registers, and instructions that leave the wave as it was."""

from functools import partial

from .checker import BODY
from .machine import LDS_APERTURE, SCRATCH_APERTURE
from .primitives import insert
from .wave import EXEC, MODE, SCC, VCC, Case, Wave, random_mask

CONDITIONS = {
    "s_branch": lambda wave: True,
    "s_cbranch_scc0": lambda wave: not wave.s[SCC],
    "s_cbranch_scc1": lambda wave: wave.s[SCC],
    "s_cbranch_vccz": lambda wave: not wave.mask(VCC),
    "s_cbranch_vccnz": lambda wave: wave.mask(VCC),
    "s_cbranch_execz": lambda wave: not wave.exec,
    "s_cbranch_execnz": lambda wave: wave.exec,
    # No debugger is attached.
    **{
        f"s_cbranch_cdbg{flags}": lambda wave: False
        for flags in ("sys", "user", "sys_or_user", "sys_and_user")
    },
}

# With their operands.
INERT = [
    "s_nop 7",
    "v_nop",
    "v_clrexcp",
    "ds_nop",
    "s_waitcnt vmcnt(1) lgkmcnt(0)",
    "s_sleep 2",
    "s_wakeup",
    "s_barrier",
    "s_setprio 3",
    "s_icache_inv",
    "s_incperflevel 1",
    "s_decperflevel 1",
    "s_ttracedata",
    *(f"s_dcache_{action}" for action in ("inv", "wb", "inv_vol", "wb_vol")),
    "s_dcache_discard s[96:97], 0",
    "s_dcache_discard_x2 s[96:97], 0",
    "s_atc_probe 0, s[96:97], 0",
    "s_atc_probe_buffer 0, s[4:7], 0",
    *(f"buffer_{action}" for action in ("wbl2", "invl2", "wbinvl1", "wbinvl1_vol")),
]


def branch(mnemonic, rng, wave, after):
    wave.set_scalar(VCC, rng.choice((0, 1 << 40, random_mask(rng))), 2)
    wave.set_scalar(EXEC, rng.choice((0, 1 << 40, wave.exec)), 2)
    after.s[:] = wave.s
    after.s[1 if CONDITIONS[mnemonic](wave) else 0] = 1
    forward = f"{mnemonic} 1f\ns_mov_b32 s0, 1\ns_branch 2f\n1: s_mov_b32 s1, 1\n2:"
    backward = (
        f"s_branch 2f\n1: s_mov_b32 s1, 1\ns_branch 3f\n2: {mnemonic} 1b\ns_mov_b32 s0, 1\n3:"
    )
    return rng.choice((forward, backward))


def get_pc(_rng, _wave, after):
    after.set_scalar(2, BODY + 8, 2)
    return "s_nop 0\ns_getpc_b64 s[2:3]"


def set_pc(_rng, wave, after):
    for state in (wave, after):
        state.set_scalar(2, BODY + 8, 2)
    after.s[1] = 1
    return "s_setpc_b64 s[2:3]\ns_mov_b32 s0, 1\ns_mov_b32 s1, 1"


def call(mnemonic, rng, wave, after):
    for state in (wave, after):
        state.set_scalar(2, BODY + 12, 2)
    link = rng.choice((2, 30))
    after.set_scalar(link, BODY + 4, 2)
    after.s[0] = after.s[1] = 5
    pair, callee = f"s[{link}:{link + 1}]", "1f" if mnemonic == "s_call_b64" else "s[2:3]"
    return f"""{mnemonic} {pair}, {callee}
        s_mov_b32 s1, s0
        s_branch 2f
    1:  s_mov_b32 s0, 5
        s_setpc_b64 {pair}
    2:"""


def fork(mnemonic, rng, wave, after):
    """Each side marks its lanes and s21. The smaller runs first, while s[0:3] holds the other."""
    mask, sides = random_mask(rng), (BODY + 20, BODY + 8)
    for state in (wave, after):
        state.set_scalar(8, mask, 2)
        state.set_scalar(10, sides[0], 2)
    groups = wave.exec & mask, wave.exec & ~mask
    last = int(bool(groups[1]))
    if all(groups):
        last = int(groups[0].bit_count() <= groups[1].bit_count())
        after.set_scalar(0, sides[last] << 64 | groups[last], 4)
    after.exec, after.s[20], after.s[21] = groups[last], 0, last
    for lane in wave.active:
        after.set(0, lane, groups[1] >> lane & 1)
    return f"""s_getreg_b32 s20, hwreg(HW_REG_MODE, 29, 3)
        {mnemonic} s[8:9], {"1f" if mnemonic == "s_cbranch_i_fork" else "s[10:11]"}
        v_mov_b32 v0, 1
        s_mov_b32 s21, 1
        s_branch 2f
    1:  v_mov_b32 v0, 0
        s_mov_b32 s21, 0
    2:  s_cbranch_join s20"""


def skip_vectors(_rng, wave, after):
    after.s[0] = 1
    for lane in wave.active:
        after.set(1, lane, 1)
        if not wave.s[2] >> wave.s[3] % 32 & 1:
            after.set(0, lane, 1)
    return "s_setvskip s2, s3\nv_mov_b32 v0, 1\ns_mov_b32 s0, 1\ns_setvskip 0, 0\nv_mov_b32 v1, 1"


def mode_field(rng, wave, after):
    wave.s[MODE] = after.s[MODE] = rng.getrandbits(10)
    low = rng.randrange(10)
    width = rng.randint(1, 10 - low)
    return f"hwreg(HW_REG_MODE, {low}, {width})", low, width


def get_register(rng, wave, after):
    if rng.random() < 0.3:
        # Compilers find the flat apertures in both these ways.
        after.s[2] = LDS_APERTURE >> 48 << 16 | SCRATCH_APERTURE >> 48
        after.set_scalar(4, LDS_APERTURE, 2)
        after.set_scalar(6, SCRATCH_APERTURE, 2)
        return """s_getreg_b32 s2, hwreg(HW_REG_SH_MEM_BASES)
            s_mov_b64 s[4:5], src_shared_base
            s_mov_b64 s[6:7], src_private_base"""
    text, low, width = mode_field(rng, wave, after)
    after.s[2] = wave.s[MODE] >> low & (1 << width) - 1
    return f"s_getreg_b32 s2, {text}"


def set_register(mnemonic, rng, wave, after):
    text, low, width = mode_field(rng, wave, after)
    after.s[MODE] = insert(wave.s[MODE], low, width, wave.s[2])
    return f"{mnemonic} {text}, {hex(wave.s[2]) if 'imm32' in mnemonic else 's2'}"


MODELS = {
    **{name: partial(branch, name) for name in CONDITIONS},
    **{text.split()[0]: lambda *_, text=text: text for text in INERT},
    "s_getpc_b64": get_pc,
    "s_setpc_b64": set_pc,
    **{name: partial(call, name) for name in ("s_call_b64", "s_swappc_b64")},
    **{name: partial(fork, name) for name in ("s_cbranch_i_fork", "s_cbranch_g_fork")},
    "s_cbranch_join": partial(fork, "s_cbranch_i_fork"),
    "s_setvskip": skip_vectors,
    "s_getreg_b32": get_register,
    **{name: partial(set_register, name) for name in ("s_setreg_b32", "s_setreg_imm32_b32")},
}


def cases(target, mnemonic, rng):
    for _ in range(16):
        wave = Wave.random(rng, lanes=target.lanes)
        after = wave.copy()
        yield Case(MODELS[mnemonic](rng, wave, after), wave, after)
