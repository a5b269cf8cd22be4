"""Branches, calls, hardware registers, and instructions that leave the wave as it was."""

from functools import partial

from instructions.harness.checker import BODY, mode_bits
from instructions.harness.machine import LDS_APERTURE, SCRATCH_APERTURE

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
JUMPS = ["s_setpc_b64 s[2:3]", "s_rfe_b64 s[2:3]", "s_rfe_restore_b64 s[2:3], 0"]
INERT = [
    "s_nop 7",
    "v_nop",
    "v_clrexcp",
    "ds_nop",
    "s_waitcnt vmcnt(1) lgkmcnt(0)",
    "s_sleep 2",
    "s_wakeup",
    "s_barrier",
    *("s_barrier_init 0", "s_barrier_join 0", "s_barrier_leave"),
    "v_mfma_ld_scale_b32 v0, v1",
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
    *("buffer_gl0_inv", "buffer_gl1_inv", "s_gl1_inv", "global_inv", "global_wb", "global_wbinv"),
    *(f"s_waitcnt_{kind}cnt null, 0" for kind in ("vs", "vm", "exp", "lgkm")),
    *(f"s_wait_{kind}cnt 0" for kind in ("load", "store", "sample", "bvh", "exp", "ds", "km")),
    *("s_wait_loadcnt_dscnt 0", "s_wait_storecnt_dscnt 0", "s_wait_event 0", "s_wait_idle"),
    *("s_waitcnt_depctr 0", "s_delay_alu 1", "s_clause 1", "s_inst_prefetch 1", "s_version 4"),
    *("s_ttracedata_imm 1", "s_sleep_var 2", "v_pipeflush"),
    *(f"s_prefetch_{kind} s[96:97], 0, s4, 1" for kind in ("inst", "data")),
    *(f"s_prefetch_{kind}_pc_rel 0, s4, 1" for kind in ("inst", "data")),
    "s_buffer_prefetch_data s[4:7], 0, s4, 1",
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


def set_pc(jump, _rng, wave, after):
    for state in (wave, after):
        state.set_scalar(2, BODY + 8, 2)
    after.s[1] = 1
    return f"{jump}\ns_mov_b32 s0, 1\ns_mov_b32 s1, 1"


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


def subvector_loop(_rng, wave, after):
    """The body notes the EXEC of each pass."""
    whole = wave.scalar(EXEC, 2)
    passes = [half for half in (whole & 0xFFFFFFFF, whole >> 32 << 32) if half]
    for mask in passes:
        after.set_scalar(6, after.scalar(4, 2), 2)
        after.set_scalar(4, mask, 2)
        after.s[2] = whole & 0xFFFFFFFF if mask >> 32 else 0
    return """s_subvector_loop_begin s2, 2f
    1:  s_mov_b64 s[6:7], s[4:5]
        s_mov_b64 s[4:5], exec
        s_subvector_loop_end s2, 1b
    2:"""


def allocate_registers(_rng, _wave, after):
    after.s[SCC] = 1
    return "s_alloc_vgpr 64"


def set_mode_fields(mnemonic, low, rng, wave, after):
    after.s[MODE] = insert(wave.s[MODE], low, 4, value := rng.randrange(16))
    return f"{mnemonic} {value}"


def mode_field(target, rng, wave, after):
    wave.s[MODE] = after.s[MODE] = rng.getrandbits(mode_bits(target))
    low = rng.randrange(mode_bits(target))
    width = rng.randint(1, mode_bits(target) - low)
    return f"hwreg(HW_REG_MODE, {low}, {width})", low, width


def get_register(target, rng, wave, after):
    if rng.random() < 0.2:
        after.s[2] = (not wave.exec) | (not wave.mask(VCC)) << 1
        return "s_getreg_b32 s2, hwreg(HW_REG_STATUS, 9, 2)"
    if rng.random() < 0.3:
        # Compilers find the flat apertures in both these ways.
        after.set_scalar(4, LDS_APERTURE, 2)
        after.set_scalar(6, SCRATCH_APERTURE, 2)
        text = "s_mov_b64 s[4:5], src_shared_base\ns_mov_b64 s[6:7], src_private_base"
        if target.generation == 12:
            return text
        after.s[2] = LDS_APERTURE >> 48 << 16 | SCRATCH_APERTURE >> 48
        return text + "\ns_getreg_b32 s2, hwreg(HW_REG_SH_MEM_BASES)"
    text, low, width = mode_field(target, rng, wave, after)
    after.s[2] = wave.s[MODE] >> low & (1 << width) - 1
    return f"s_getreg_b32 s2, {text}"


def set_register(mnemonic, target, rng, wave, after):
    text, low, width = mode_field(target, rng, wave, after)
    after.s[MODE] = insert(wave.s[MODE], low, width, wave.s[2])
    return f"{mnemonic} {text}, {hex(wave.s[2]) if 'imm32' in mnemonic else 's2'}"


# These take the target first.
BY_TARGET = {
    "s_getreg_b32": get_register,
    **{name: partial(set_register, name) for name in ("s_setreg_b32", "s_setreg_imm32_b32")},
}
MODELS = {
    **{name: partial(branch, name) for name in CONDITIONS},
    **{text.split()[0]: lambda *_, text=text: text for text in INERT},
    "s_getpc_b64": get_pc,
    **{jump.split()[0]: partial(set_pc, jump) for jump in JUMPS},
    **{name: partial(call, name) for name in ("s_call_b64", "s_swappc_b64")},
    **{name: partial(fork, name) for name in ("s_cbranch_i_fork", "s_cbranch_g_fork")},
    "s_cbranch_join": partial(fork, "s_cbranch_i_fork"),
    "s_setvskip": skip_vectors,
    **dict.fromkeys(("s_subvector_loop_begin", "s_subvector_loop_end"), subvector_loop),
    "s_alloc_vgpr": allocate_registers,
    "s_round_mode": partial(set_mode_fields, "s_round_mode", 0),
    "s_denorm_mode": partial(set_mode_fields, "s_denorm_mode", 4),
    **BY_TARGET,
}


def cases(target, mnemonic, rng):
    model = partial(MODELS[mnemonic], target) if mnemonic in BY_TARGET else MODELS[mnemonic]
    for _ in range(16):
        wave = Wave.random(rng, lanes=target.lanes)
        after = wave.copy()
        yield Case(model(rng, wave, after), wave, after)
