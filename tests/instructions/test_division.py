"""The sequences that LLVM emits for division must round as exact division does."""

import re

import pytest

from .harness import checker, dialect
from .models import floats, values
from .models.floats import DEFAULT_MODE, F16, F32, F64
from .models.wave import ALL_LANES, LANES, MODE, Wave

# Each divides v0 by v4 into v12.
SINGLE = """
    v_div_scale_f32 v8, m[4:5], v4, v4, v0
    v_rcp_f32 v9, v8
    v_div_scale_f32 v10, vcc, v0, v4, v0
    {enable}
    v_fma_f32 v11, -v8, v9, 1.0
    v_fmac_f32 v9, v11, v9
    v_mul_f32 v11, v10, v9
    v_fma_f32 v12, -v8, v11, v10
    v_fmac_f32 v11, v12, v9
    v_fma_f32 v8, -v8, v11, v10
    {disable}
    v_div_fmas_f32 v8, v8, v9, v11
    v_div_fixup_f32 v12, v8, v4, v0"""
DOUBLE = """
    v_div_scale_f64 v[2:3], m[4:5], v[4:5], v[4:5], v[0:1]
    v_rcp_f64 v[6:7], v[2:3]
    v_div_scale_f64 v[8:9], vcc, v[0:1], v[4:5], v[0:1]
    v_fma_f64 v[10:11], -v[2:3], v[6:7], 1.0
    v_fmac_f64 v[6:7], v[6:7], v[10:11]
    v_fma_f64 v[10:11], -v[2:3], v[6:7], 1.0
    v_fmac_f64 v[6:7], v[6:7], v[10:11]
    v_mul_f64 v[10:11], v[8:9], v[6:7]
    v_fma_f64 v[2:3], -v[2:3], v[10:11], v[8:9]
    v_div_fmas_f64 v[2:3], v[2:3], v[6:7], v[10:11]
    v_div_fixup_f64 v[12:13], v[2:3], v[4:5], v[0:1]"""
HALF = """
    v_cvt_f32_f16 v8, v0
    v_cvt_f32_f16 v9, v4
    v_rcp_f32 v10, v9
    v_mul_f32 v11, v8, v10
    v_mad_f32 v12, -v9, v11, v8
    v_mac_f32 v11, v12, v10
    v_mad_f32 v8, -v9, v11, v8
    v_mul_f32 v8, v8, v10
    v_and_b32 v8, 0xff800000, v8
    v_add_f32 v8, v8, v11
    v_cvt_f16_f32 v8, v8
    v_div_fixup_f16 v12, v8, v4, v0"""
SET_DENORMALS = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), {}"
SEQUENCES = {
    "f16": (F16, DEFAULT_MODE, HALF),
    "f32": (F32, DEFAULT_MODE, SINGLE.format(enable="", disable="")),
    "f32-flushing": (
        F32,
        DEFAULT_MODE & ~0x30,
        SINGLE.format(enable=SET_DENORMALS.format(3), disable=SET_DENORMALS.format(0)),
    ),
    "f64": (F64, DEFAULT_MODE, DOUBLE),
}


def operand_pairs(rng, fmt):
    edges = values.edges("f", fmt.width)
    pairs = [(a, b) for a in edges for b in edges]
    pairs += [
        (values.random_float(rng, fmt), values.random_float(rng, fmt)) for _ in range(LANES * 30)
    ]
    top = 2 * fmt.bias

    def at(exponent):
        return max(0, min(exponent, top)) << fmt.fraction | rng.getrandbits(fmt.fraction)

    # Operands and quotients near each end of the range, where the helpers scale.
    for _ in range(LANES * 60):
        below = rng.choice((rng.randint(0, top), rng.randint(0, 3), top - rng.randint(0, 3)))
        gap = rng.choice(
            (
                rng.randint(-top, top),
                fmt.bias + rng.randint(-2, 2),
                -fmt.bias - rng.randint(-2, fmt.fraction + 3),
            )
        )
        pairs.append((at(below + gap), at(below)))
    return pairs


@pytest.mark.parametrize("sequence", SEQUENCES)
def test_division(target, rng, sequence):
    fmt, mode, text = SEQUENCES[sequence]
    text = dialect.for_lanes(target, text)
    if "v_mad_f32" not in dialect.names(target.name):
        text = text.replace("v_mad_f32", "v_fma_f32").replace("v_mac_f32", "v_fmac_f32")
    if "v_fmac_f64" not in dialect.names(target.name):
        text = re.sub(r"v_fmac_f64 (\S+),(.*)", r"v_fma_f64 \1,\2, \1", text)
    if target.generation > 10:
        text = re.sub(r"(v_cvt_f32_f16 .*|v_cvt_f16_f32 v8)", r"\1.l", text)
        text = text.replace("v12, v8, v4, v0", "v12.l, v8.l, v4.l, v0.l", fmt is F16)
    pairs, dwords = operand_pairs(rng, fmt), (fmt.width + 31) // 32
    groups = [pairs[start : start + target.lanes] for start in range(0, len(pairs), target.lanes)]
    waves = [Wave.random(rng, lanes=target.lanes) for _ in groups]
    for wave, group in zip(waves, groups, strict=True):
        wave.exec, wave.s[MODE] = ALL_LANES, mode
        wave.fill(0, [a for a, _ in group], dwords)
        wave.fill(4, [b for _, b in group], dwords)

    wrong = []
    for wave, group, outcome in zip(
        waves, groups, checker.execute(target, [text] * len(waves), waves), strict=True
    ):
        assert outcome.status == "done", outcome
        after = checker.wave_from(target, outcome, wave)
        for lane, (a, b) in enumerate(group):
            answers = []
            for second in (False, True):
                floats.unit.reset(mode, second=second)
                answers.append(
                    floats.operate("div", floats.operand(fmt, a), floats.operand(fmt, b)).bits
                )
            actual = after.get(12, lane, dwords) & fmt.mask
            if not floats.agrees(fmt, actual, *answers, interval=False):
                wrong.append(f"{a:#x} / {b:#x} is {actual:#x}, not {answers[0]:#x}")
    assert not wrong, f"{len(wrong)} wrong: {wrong[:8]}"
