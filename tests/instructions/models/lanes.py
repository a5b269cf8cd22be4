"""Moves between lanes, registers and register banks, and register indexing."""

from functools import partial

from .primitives import insert
from .wave import DWORD, LANES, M0, Case, Wave

INDEXED = ("SRC0", "SRC1", "SRC2", "DST")


def lane_select(rng, wave):
    """Lane numbers wrap."""
    constant = rng.randrange(LANES)
    text, lane = rng.choice([(str(constant), constant), ("s4", wave.s[4]), ("m0", wave.s[M0])])
    return text, lane % wave.lanes


def read_lane(rng, wave, after):
    text, lane = lane_select(rng, wave)
    register = rng.choice((4, 8))
    after.s[register] = wave.get(1, lane)
    return f"v_readlane_b32 s{register}, v1, {text}"


def read_first_lane(_rng, wave, after):
    after.s[8] = wave.get(1, min(wave.active, default=0))
    return "v_readfirstlane_b32 s8, v1"


def write_lane(rng, wave, after):
    text, lane = lane_select(rng, wave)
    source, value = ("-3", -3) if text == "s4" else ("s5", wave.s[5])
    after.set(1, lane, value)
    return f"v_writelane_b32 v1, {source}, {text}"


def swap(rng, wave, after):
    other = rng.choice((1, 2, 2, 2))
    for lane in wave.active:
        after.set(1, lane, wave.get(other, lane))
        after.set(other, lane, wave.get(1, lane))
    return f"v_swap_b32 v1, v{other}"


def bank_move(mnemonic, destination, source):
    def make(target, rng, wave, after):
        uniforms = [("7", 7), ("-2.0", 0xC0000000)] if source == "v" else []
        if uniforms and target.family != "cdna1":
            uniforms.append(("s5", wave.s[5]))
        text, value = rng.choice([(f"{source}2", None)] * 3 + uniforms)
        for lane in wave.active:
            after.set(
                1,
                lane,
                wave.get(2, lane, bank=source) if value is None else value,
                bank=destination,
            )
        return f"{mnemonic} {destination}1, {text}"

    return make


def relative_move(mnemonic, dwords, reads):
    def make(rng, wave, after):
        wave.s[M0] = after.s[M0] = index = rng.randrange(10) * dwords
        source, destination = (4 + index, 2) if reads else (4, 2 + index)
        after.set_scalar(destination, wave.scalar(source, dwords), dwords)
        return f"{mnemonic} " + ("s2, s4" if dwords == 1 else "s[2:3], s[4:5]")

    return make


def swap_halves(rng, wave, after):
    places = [(rng.choice((1, 2)), rng.choice((0, 16))) for _ in range(2)]
    for lane in wave.active:
        for (register, low), (other, other_low) in (places, places[::-1]):
            half = wave.get(other, lane) >> other_low
            after.set(register, lane, insert(after.get(register, lane), low, 16, half))
    return "v_swap_b16 " + ", ".join(f"v{register}.{'lh'[low // 16]}" for register, low in places)


def relative_pair(mnemonic, rng, wave, after):
    """M0 holds one index for the source, and one for the destination."""
    source, destination = rng.randrange(8), rng.randrange(8)
    wave.s[M0] = after.s[M0] = wave.s[M0] & 0xFC00FC00 | destination << 16 | source
    if mnemonic.startswith("s_"):
        after.s[2 + destination] = wave.s[4 + source]
        return f"{mnemonic} s2, s4"
    for lane in wave.active:
        after.set(2 + destination, lane, wave.get(4 + source, lane))
        if "swap" in mnemonic:
            after.set(4 + source, lane, wave.get(2 + destination, lane))
    return f"{mnemonic} v2, v4"


def relative_vector(ends, rng, wave, after):
    wave.s[M0] = after.s[M0] = index = rng.randrange(8)
    flipped = rng.getrandbits(1)
    for lane in wave.active:
        after.set(
            2 + index * ("d" in ends), lane, wave.get(4 + index * ("s" in ends), lane ^ flipped)
        )
    return f"v_movrel{ends}_b32 v2, v4" + " row_xmask:1 fi:1" * flipped


def permute_rows(mnemonic, rng, wave, after):
    inactive, zeros, result = rng.getrandbits(1), rng.getrandbits(1), rng.choice((1, 2, 3))
    for lane in wave.active:
        column = wave.get(2, lane) if "_var_" in mnemonic else wave.scalar(4, 2) >> lane % 16 * 4
        source = (lane & ~15 ^ 16 * ("x16" in mnemonic)) + column % 16
        if inactive or source in wave.active:
            after.set(result, lane, wave.get(1, source))
        elif zeros:
            after.set(result, lane, 0)
    known = rng.choice(("", f"s_mov_b32 s4, {wave.s[4]}\ns_mov_b32 s5, {wave.s[5]}\n"))
    selectors = "v2" if "_var_" in mnemonic else "s4, s5"
    return f"{known}{mnemonic} v{result}, v1, {selectors} op_sel:[{inactive},{zeros}]"


def permute_halves(rng, wave, after):
    result = rng.choice((1, 2))
    for lane in wave.active if wave.lanes == 64 else ():
        after.set(result, lane, wave.get(1, lane ^ 32))
    return f"v_permlane64_b32 v{result}, v1"


def indexed(rng, wave, after):
    """While indexing is on, M0 offsets the chosen vector operands, and no others."""
    chosen, index = rng.randrange(16), rng.randrange(6)
    wave.s[4] = after.s[4] = wave.s[4] & ~0xFF | index
    after.s[M0] = wave.s[M0] & ~0xF0FF | chosen << 12 | index

    def names(bits):
        return "gpr_idx({})".format(
            ",".join(name for bit, name in enumerate(INDEXED) if bits >> bit & 1)
        )

    steps = rng.choice(
        [
            f"s_set_gpr_idx_on s4, {names(chosen)}",
            f"s_set_gpr_idx_on 9, {names(chosen)}\ns_set_gpr_idx_idx s4",
            f"s_set_gpr_idx_on s4, {names(15 - chosen)}\ns_set_gpr_idx_mode {names(chosen)}",
        ]
    )
    a, b, c, destination = (
        base + index * (chosen >> bit & 1) for bit, base in enumerate((0, 2, 4, 8))
    )
    text, operation = rng.choice(
        [
            (
                "v_xad_u32 v8, v0, v2, v4",
                lambda lane: (wave.get(a, lane) ^ wave.get(b, lane)) + wave.get(c, lane),
            ),
            ("v_sub_u32 v8, s5, v2", lambda lane: wave.s[5] - wave.get(b, lane)),
            ("v_mov_b32 v8, v0", lambda lane: wave.get(a, lane)),
        ]
    )
    for lane in wave.active:
        after.set(destination, lane, operation(lane) & DWORD)
        after.set(15, lane, wave.get(1, lane))
    return f"{steps}\n{text}\ns_set_gpr_idx_off\nv_mov_b32 v15, v1"


MODELS = {
    "v_readlane_b32": read_lane,
    "v_readfirstlane_b32": read_first_lane,
    "v_writelane_b32": write_lane,
    "v_swap_b32": swap,
    "v_swap_b16": swap_halves,
    "v_permlane64_b32": permute_halves,
    **{
        (name := f"v_permlane{rows}{kind}_b32"): partial(permute_rows, name)
        for rows in ("16", "x16")
        for kind in ("", "_var")
    },
    **{f"v_movrel{ends}_b32": partial(relative_vector, ends) for ends in ("s", "d", "sd")},
    **{
        name: partial(relative_pair, name)
        for name in ("s_movrelsd_2_b32", "v_movrelsd_2_b32", "v_swaprel_b32")
    },
    **{
        name: bank_move(name, *banks)
        for name, banks in (
            ("v_accvgpr_read_b32", "va"),
            ("v_accvgpr_write_b32", "av"),
            ("v_accvgpr_mov_b32", "aa"),
        )
    },
    **{
        (name := f"s_movrel{end}_b{32 * dwords}"): relative_move(name, dwords, reads=end == "s")
        for end in "sd"
        for dwords in (1, 2)
    },
    **dict.fromkeys((f"s_set_gpr_idx_{end}" for end in ("on", "off", "idx", "mode")), indexed),
}


def cases(target, mnemonic, rng):
    for _ in range(24):
        wave = Wave.random(rng, agprs=target.agprs, lanes=target.lanes)
        after = wave.copy()
        by_target = (target,) * mnemonic.startswith("v_accvgpr")
        yield Case(MODELS[mnemonic](*by_target, rng, wave, after), wave, after)
