"""Where the expected values depart from AMD's pseudocode. docs/errata.md gives the evidence."""

import re

from .floats import DENORMAL_FIELDS, DX10_CLAMP, IEEE, ROUND_FIELDS

# Instructions that the manual lacks or garbles, and the one whose operands and meaning they share.
TWINS = {
    "v_mac_f32": "v_fmac_f32",
    "v_mad_f32": "v_fma_f32",
    "v_mad_legacy_f32": "v_fma_f32",
    "v_mac_legacy_f32": "v_fmac_f32",
    "v_mul_lo_i32": "v_mul_lo_u32",
    "v_madmk_f32": "v_fmamk_f32",
    "v_madak_f32": "v_fmaak_f32",
    "v_exp_legacy_f32": "v_exp_f32",
    "v_log_legacy_f32": "v_log_f32",
    "v_rcp_iflag_f32": "v_rcp_f32",
    "v_mad_legacy_u16": "v_mad_u16",
    "v_mad_legacy_i16": "v_mad_i16",
    "v_fma_mixhi_f16": "v_fma_mixlo_f16",
}

# Operands whose type the manual's data gets wrong: (instructions, field, type).
OPERAND_TYPES = [
    (r"v_cmpx?_class_f\d+", "src1", "U32"),
    (r"v_ldexp_f16", "src1", "I16"),
    (r"v_s_\w+_f16", "vdst", "F16"),
    (r"s_cvt_hi_f32_f16", "src0", "PK2_F16"),
    (r"s_cvt_pk_rtz_f16_f32", "sdst", "PK2_F16"),
]

DIVIDE_SCALE = """
    D0.{f} = S0.{f};
    if S2.{f} == 0.0 || S1.{f} == 0.0 then
        VCC[laneId] = 1;
        D0.{f} = NAN
    elsif exponent(S2.{f}) - exponent(S1.{f}) >= {huge} then
        VCC[laneId] = 1;
        if S0.{f} == S1.{f} then D0.{f} = ldexp(S0.{f}, {step}) endif
    elsif exponent(S1.{f}) == 0 then D0.{f} = ldexp(S0.{f}, {step})
    elsif tiny_quotient({one}, S1.{f}) && may_be_tiny(S2.{f}, S1.{f}) then
        VCC[laneId] = 1;
        if S0.{f} == S1.{f} then D0.{f} = ldexp(S0.{f}, -{step}) endif
    elsif tiny_quotient({one}, S1.{f}) then D0.{f} = ldexp(S0.{f}, -{step})
    elsif may_be_tiny(S2.{f}, S1.{f}) then
        VCC[laneId] = 1;
        if S0.{f} == S2.{f} then D0.{f} = ldexp(S0.{f}, {step}) endif
    elsif exponent(S2.{f}) <= {small} then D0.{f} = ldexp(S0.{f}, {step})
    endif"""
DIVIDE_FMAS = """
    power = !VCC[laneId] ? 0 : exponent(S2.{f}) > {bias} ? {step} : -{step};
    D0.{f} = scaled_fma(S0.{f}, S1.{f}, S2.{f}, power)"""
DIVIDE_CONSTANTS = {
    "f32": {"huge": 96, "step": 64, "small": 23, "bias": 127, "one": "1.0F"},
    "f64": {"huge": 768, "step": 128, "small": 53, "bias": 1023, "one": "1.0"},
}


def dot_product(start, kinds, view, width, end="D0.f32 = sum"):
    """A chain of fused multiply-adds in f32, of which only the last may flush its result."""
    steps = [
        "sum = {}({}, {}, sum)".format(
            "fma" if low + width == 32 else "unflushed_fma",
            *(
                f"{kind}_to_f32(S{n}[{low + width - 1} : {low}].{view})"
                for n, kind in enumerate(kinds)
            ),
        )
        for low in range(0, 32, width)
    ]
    return "; ".join([f"sum = {start}", *steps, end])


# Whole replacements. {f} is the type that ends the instruction's name.
REPLACED = {
    r"v_mac_f32": "D0.f32 = S0.f32 * S1.f32 + D0.f32",
    r"v_mad_f32": "D0.f32 = S0.f32 * S1.f32 + S2.f32",
    r"v_madmk_f32": "D0.f32 = S0.f32 * SIMM32.f32 + S1.f32",
    r"v_madak_f32": "D0.f32 = S0.f32 * S1.f32 + SIMM32.f32",
    r"v_mad_legacy_f32": "D0.f32 = v_mul_legacy_f32(S0.f32, S1.f32) + S2.f32",
    r"v_mac_legacy_f32": "D0.f32 = v_mul_legacy_f32(S0.f32, S1.f32) + D0.f32",
    r"[sv]_rndne_f\d+": "D0.{f} = rint(S0.{f})",
    r"v_fract_f\d+": "D0.{f} = fraction(S0.{f})",
    r"v_ldexp_f16": "D0.f16 = ldexp(S0.f16, S1.i16)",
    r"v_ldexp_f(32|64)": "D0.{f} = ldexp(S0.{f}, S1.i32)",
    r"v_frexp_exp_i\d+_f\d+": "D0.i32 = binade(S0.{f})",
    r"v_cvt_off_f32_i4": "D0.f32 = sixteenths(S0.i4)",
    r"._cvt_pk_?rtz_f16_f32": "D0 = {{ f32_to_f16_rtz(S1.f32).f16, f32_to_f16_rtz(S0.f32).f16 }}",
    r"v_cvt_pk_i16_f32": "D0 = {{ f32_to_i16(S1.f32).i16, f32_to_i16(S0.f32).i16 }}",
    r"v_cvt_pk_u16_f32": "D0 = {{ f32_to_u16(S1.f32).u16, f32_to_u16(S0.f32).u16 }}",
    r"v_dot2_f16_f16": dot_product(
        "f16_to_f32(S2.f16)", ["f16"] * 2, "f16", 16, "D0.f16 = f32_to_f16(sum)"
    ),
    r"v_dot2_bf16_bf16": dot_product(
        "bf16_to_f32(S2.u16)", ["bf16"] * 2, "u16", 16, "D0.b16 = f32_to_bf16(sum)"
    ),
    r"v_dot2_f32_bf16": dot_product("S2.f32", ["bf16"] * 2, "u16", 16),
    r"v_dot2c_f32_bf16": dot_product("D0.f32", ["bf16"] * 2, "u16", 16),
    **{
        f"v_dot4_f32_{a}_{b}": dot_product("S2.f32", (a, b), "u8", 8)
        for a in ("fp8", "bf8")
        for b in ("fp8", "bf8")
    },
    r"v_mullit_f32": """
        unlit = !(S1.f32 > -MAX_FLOAT_F32) || !(S2.f32 > 0.0F);
        zero = S0.f32 == 0.0F || S1.f32 == 0.0F;
        D0.f32 = unlit ? -MAX_FLOAT_F32 : zero ? 0.0F : S0.f32 * S1.f32""",
    r"v_div_scale_f\d+": DIVIDE_SCALE,
    r"v_div_fmas_f\d+": DIVIDE_FMAS,
    r"v_trig_preop_f64": """
        shift = S1[4 : 0] * 53 + (exponent(S0.f64) > 1077 ? exponent(S0.f64) - 1077 : 0);
        power = (exponent(S0.f64) >= 1968 ? 128 : 0) - 53 - shift;
        D0.f64 = scaled_f64(two_over_pi_bits(shift), power)""",
    **{
        rf"v_(s_)?{function}(_legacy|_iflag)?_f\d+": f"D0.{{f}} = near_{function}(S0.{{f}})"
        for function in ("rcp", "rsq", "sqrt", "exp", "log", "sin", "cos")
    },
}

# Edits of the manual's own text: (instructions, pattern, replacement).
EDITED = [
    # A clamp needs the sum before it is cut to 32 bits.
    (r"v_(add|sub)\w*_co_u32", r"= tmp\.u32", "= tmp"),
    (r"v_fmac_legacy_f32", r"= S2\.f32", "= D0.f32"),
    (r"v_div_fixup_f(32|64)", r"exponent\(S1(\.f\d+\) ==)", r"exponent(S0\1"),
    (
        r"v_div_fixup_f(32|64)",
        r"sign_out \? -UNDERFLOW_F(\d+) : \w+",
        r"signed_power(S0.f\1, sign_out, -5000)",
    ),
    (
        r"v_div_fixup_f(32|64)",
        r"sign_out \? -OVERFLOW_F(\d+) : \w+",
        r"signed_power(S0.f\1, sign_out, 5000)",
    ),
]

KEEP_HALF_SUBNORMALS = 0xC0
# Instructions that ignore part of MODE: (instructions, bits taken as clear, bits taken as set).
FIXED_MODES = [
    (r"v_(mac|mad|madmk|madak|ma[cd]_legacy)_f(16|32)", DENORMAL_FIELDS, 0),
    (r"v_(s_)?(rcp|rsq|sqrt|exp|log)(_legacy|_iflag)?_f32", DENORMAL_FIELDS, 0),
    (r"v_dot[24]c?_b?f(16|32)_.*", DENORMAL_FIELDS | ROUND_FIELDS, 0),
    (r"v_cmpx?_class_f\d+", 0, DENORMAL_FIELDS),
    (r"v_div_fmas_f\d+", 0, 0x50),
]


def corrected(mnemonic, text):
    """The pseudocode to evaluate, given the manual's, or None where it has none."""
    suffix = mnemonic.rpartition("_")[2]
    for pattern, replacement in REPLACED.items():
        if re.fullmatch(pattern, mnemonic):
            return replacement.format(f=suffix, **DIVIDE_CONSTANTS.get(suffix, {}))
    for pattern, old, new in EDITED:
        if re.fullmatch(pattern, mnemonic):
            text, count = re.subn(old, new, text)
            assert count == 1, f"{old} is not in the pseudocode of {mnemonic}"
    return text


def effective_mode(target, mnemonic, mode):
    if target.generation == 12:
        mode = mode & ~IEEE | DX10_CLAMP
    for pattern, cleared, forced in FIXED_MODES:
        if re.fullmatch(pattern, mnemonic):
            mode = mode & ~cleared | forced
    if mnemonic.startswith("v_dot2") and target.family != "cdna2":
        mode |= KEEP_HALF_SUBNORMALS
    if mnemonic.startswith("v_dot") and target.generation == 12:
        mode |= DENORMAL_FIELDS
    return mode


def repeats_constants(target, mnemonic):
    """Whether a packed source has an inline constant in both its halves."""
    return target.generation > 10 and mnemonic in (
        "v_pk_fmac_f16",
        "v_dot2_f16_f16",
        "v_dot2_bf16_bf16",
    )


def ignores_clamp(target, mnemonic):
    return target.generation > 10 and mnemonic.startswith("v_dot2_f32")


def keeps_other_half(target, mnemonic, vop3_only):
    """Whether a 16-bit result leaves the register's high half alone."""
    if target.generation > 9:
        return not mnemonic.startswith(("s_", "v_s_"))
    return mnemonic in ("v_mac_f16", "v_madmk_f16", "v_madak_f16") or (
        vop3_only and "legacy" not in mnemonic
    )
