"""Cases for vector arithmetic: every pairing of edge values, then random forms."""

import re

from . import errata, values, vector_forms
from .floats import DEFAULT_MODE, IEEE
from .vector_forms import Form
from .vector_model import SELECTS, Model
from .wave import ALL_LANES, LANES, MODE, VCC, Case, Wave, random_mask, with_known_scalars

# Integer instructions for which a clamp is defined: it saturates.
SATURATES = re.compile(
    r"v_(pk_)?(add|sub)\w*_[iu]\d+|v_(pk_)?mad_(legacy_)?[iu](16|32)\w*|v_mul_[iu]32_[iu]24|v_dot\d_[iu].*|v_m?sad_.*"
)
DPP_CONTROLS = {
    **dict.fromkeys(("row_shl", "row_shr", "row_ror"), range(1, 16)),
    **dict.fromkeys(("row_mirror", "row_half_mirror"), (True,)),
    "quad_perm": [[order >> shift & 3 for shift in (0, 2, 4, 6)] for order in range(256)],
}
CDNA_CONTROLS = {
    **dict.fromkeys(("wave_shl", "wave_shr", "wave_rol", "wave_ror"), (1,)),
    "row_bcast": (15, 31),
    "row_newbcast": range(16),
}
RDNA_CONTROLS = dict.fromkeys(("row_share", "row_xmask"), range(16))
RANDOM_CASES = {"e32": 2, "e64": 5, "sdwa": 2, "dpp": 2, "dpp8": 1, "e64_dpp": 1, "e64_dpp8": 1}
PAIRINGS = 256
CLASS_CASES = 32
READS_SCALAR = re.compile(r"\bs\[?4\b")


def bits(rng, count):
    return [rng.getrandbits(1) for _ in range(count)]


def choose_dpp(rng, form):
    """Gives the modifiers, which come last."""
    rdna = form.target.generation > 9
    inactive = {"fi": 1} if rdna and rng.random() < 0.4 else {}
    if form.encoding.endswith("dpp8"):
        return {"dpp8": rng.choices(range(8), k=8)} | inactive
    controls = DPP_CONTROLS | (RDNA_CONTROLS if rdna else CDNA_CONTROLS)
    if form.target.family in ("gcn5", "cdna1"):
        del controls["row_newbcast"]
    wide = any(operand.dwords > 1 for operand in (form.result, form.sources[0].type) if operand)
    control = "row_newbcast" if wide else rng.choice(list(controls))
    argument = rng.choice(controls[control])
    rows, banks, bounded = (
        rng.choice((15, rng.randrange(16))),
        rng.choice((15, rng.randrange(16))),
        rng.random() < 0.5,
    )
    if form.mask_out is not None or not form.result:
        # No source says what carry a lane that DPP disables gives.
        control, argument, rows, banks, bounded = "row_shr", rng.randint(1, 15), 15, 15, True
    if control == "row_bcast":
        # Nor what the rows before the broadcast read.
        rows &= 14 if argument == 15 else 12
    zeros = {"bound_ctrl": 1} if bounded else {}
    return {control: argument, "row_mask": rows, "bank_mask": banks} | zeros | inactive


def choose_sdwa(rng, form):
    def select(operand):
        floating = ("DWORD", "WORD_0", "WORD_1") if operand.bits == 16 else ("DWORD",)
        return rng.choice(floating if operand.fmt else list(SELECTS))

    if form.result:
        unused = ("UNUSED_PAD", "UNUSED_PRESERVE") + (() if form.result.fmt else ("UNUSED_SEXT",))
        form.modifiers |= {"dst_sel": select(form.result), "dst_unused": rng.choice(unused)}
    for index, source in enumerate(form.sources):
        form.modifiers[f"src{index}_sel"] = select(source.type)


def choose_halves(rng, form, features):
    count, name = len(form.sources), form.mnemonic
    if name == "v_pk_mov_b32":
        form.modifiers["op_sel"] = bits(rng, count)
    elif "dpp" in form.encoding and name.startswith("v_dot") and not form.names_halves:
        return
    elif name.startswith("v_pk_") or "_mix" in name:
        form.modifiers |= {"op_sel": bits(rng, count), "op_sel_hi": bits(rng, count)}
    elif form.names_halves or ("op_sel" in features and not name.startswith("v_dot")):
        operands = [*(source.type for source in form.sources), form.result]
        form.modifiers["op_sel"] = [
            rng.getrandbits(1) * bool(operand and operand.bits == 16) for operand in operands
        ]
    if form.sources[0].type.kind == "iu":
        form.modifiers["neg_lo"] = bits(rng, 3)
    if name.startswith(("v_pk_", "v_dot2_f32", "v_dot4_f32")) and name != "v_pk_mov_b32":
        takes = [each.type.kind in ("f", "bf") and each.type.count <= 2 for each in form.sources]
        takes[0] |= name.startswith("v_pk_")  # llvm-mc allows it on a first integer too.
        for modifier in ("neg_lo", "neg_hi"):
            form.modifiers[modifier] = [rng.getrandbits(1) * each for each in takes]


def choose_output_modifiers(rng, form, features):
    result, name = form.result, form.mnemonic
    floating = result and result.fmt and (result.count == 1 or name.startswith("v_pk_"))
    floating = floating and "div_scale" not in name and "pk_fmac" not in name
    if (
        "clamp" in features
        and (floating or SATURATES.fullmatch(name))
        and rng.random() < (0.25 if floating else 0.5)
    ):
        form.modifiers["clamp"] = True
    if "omod" in features and floating and rng.random() < 0.3:
        form.modifiers.update([rng.choice((("mul", 2), ("mul", 4), ("div", 2)))])


def choose_sources(rng, form, features, wave):
    # One scalar register or literal at most can be read, and a carry counts as one.
    scalar = rng.randrange(2 * len(form.sources) + 1)
    for index, source in enumerate(form.sources):
        operand = source.type
        if (
            index == scalar
            and f"scalar{index}" in features
            and form.mask_in is None
            and operand.dwords <= 2
        ):
            literal = f"literal{index}" in features and form.literal is None and rng.random() < 0.5
            literal &= "_mix" not in form.mnemonic
            source.uniform = (
                values.literal_constant(rng, operand)
                if literal
                else values.scalar_register(form.target, rng, wave, operand, 4)
            )
        elif f"inline{index}" in features and rng.random() < 0.12 and takes_constant(form, operand):
            source.uniform = text, value = values.inline_constant(rng, operand)
            if operand.count == 2 and errata.repeats_constants(form.target, form.mnemonic):
                source.uniform = text, (value & 0xFFFF) * 0x10001
        if source.uniform and form.names_halves:
            form.modifiers["op_sel"][index] = 0
        if source.uniform and source.uniform[0].startswith("0x") and operand.dwords == 2:
            continue  # llvm-mc takes no modifier on such a literal.
        if (operand.count == 1 or form.mnemonic == "v_dot2_f16_f16") and (
            operand.fmt or "_mix" in form.mnemonic or "cndmask" in form.mnemonic
        ):
            source.neg = f"neg{index}" in features and rng.random() < 0.3
            has_abs = f"abs{index}" in features and "div_scale" not in form.mnemonic
            source.abs = has_abs and rng.random() < 0.3
        # llvm-mc cannot parse the sext of a constant exponent.
        elif not operand.fmt and not (source.uniform and "ldexp" in form.mnemonic):
            source.sext = f"sext{index}" in features and rng.random() < 0.5


def takes_constant(form, operand):
    """Leaves out the operands for which no source says how a constant widens."""
    return (
        operand.bits <= 64
        and (operand.count, operand.width) != (2, 32)
        and "_mix" not in form.mnemonic
    )


def choose_registers(rng, form):
    if form.encoding.startswith("e64") or (form.encoding == "sdwa" and not form.result):
        form.mask_in = form.mask_in and rng.choice((VCC, 8))
        form.mask_out = form.mask_out and rng.choice((VCC, 4, 8, 10))
    if form.result and "qsad" not in form.mnemonic and rng.random() < 0.35:
        source = rng.choice(form.sources)
        form.destination = source.register
        if form.result.dwords > source.type.dwords:
            source.register += rng.randrange(2)


def fill_sources(rng, form, wave):
    if form.result:
        wave.fill(
            form.destination,
            [values.random_value(rng, form.result) for _ in range(LANES)],
            form.result.dwords,
        )
    previous = None
    for source in form.sources:
        operand = source.type
        column = [values.random_value(rng, operand) for _ in range(LANES)]
        if previous and previous[0] == operand:
            # Equal, adjacent and opposite values: ties and cancellation.
            for lane in rng.sample(range(LANES), 10):
                column[lane] = previous[1][lane] ^ rng.choice((0, 0, 1, 1 << operand.width - 1))
        wave.fill(source.register, column, operand.dwords)
        previous = operand, column


def finish(form, wave, encodings):
    if "div_scale" in form.mnemonic:
        # Its first source must be one of the other two.
        form.sources[0] = form.sources[1 + wave.s[0] % 2]
    return Case(str(form), wave, Model(form, wave, vop3_only="e32" not in encodings).run())


def plain(target, mnemonic, encoding, encodings):
    return Form.plain(target, mnemonic, encoding, names_halves="halves" in encodings[encoding])


def random_case(target, mnemonic, rng, encoding, encodings):
    form, features = plain(target, mnemonic, encoding, encodings), encodings[encoding]
    wave = Wave.random(rng, lanes=target.lanes)
    wave.s[MODE] = values.random_mode(rng)
    if rng.random() < 0.3:
        wave.set_mask(VCC, random_mask(rng, target.lanes))
    form.modifiers = {}
    if form.names_halves or (encoding.startswith("e64") and "e32" not in encodings):
        choose_halves(rng, form, features)
    choose_output_modifiers(rng, form, features)
    if encoding == "sdwa":
        choose_sdwa(rng, form)
    if "dpp" in encoding:
        form.modifiers |= choose_dpp(rng, form)
    if ("mul" in form.modifiers or "div" in form.modifiers) and rng.random() < 0.7:
        wave.s[MODE] &= ~(IEEE | 0xA0)
    if form.literal is not None:
        form.literal = values.literal_constant(rng, form.result)[1]
    choose_sources(rng, form, features, wave)
    choose_registers(rng, form)
    fill_sources(rng, form, wave)
    return finish(form, wave, encodings)


def edge_case(target, mnemonic, rng, part, encodings):
    """A wave's worth of the pairings of edge values, with no modifiers."""
    form = plain(target, mnemonic, next(iter(encodings)), encodings)
    wave = Wave.random(rng, lanes=target.lanes)
    wave.exec = ALL_LANES
    wave.s[MODE] = values.random_mode(rng) if part and len(form.sources) == 1 else DEFAULT_MODE
    fill_sources(rng, form, wave)
    paired = form.sources[1:] if "v_div_" in mnemonic else form.sources[:2]
    for index, source in enumerate(paired):
        operand, edges = source.type, values.edges(source.type.kind, source.type.width)
        for lane in range(target.lanes if len(paired) == 2 else len(edges)):
            old = wave.get(source.register, lane, operand.dwords) >> operand.width << operand.width
            wave.set(
                source.register,
                lane,
                old | edges[(part * target.lanes + lane) >> 4 * index & 15],
                operand.dwords,
            )
    return finish(form, wave, encodings)


def class_case(target, mnemonic, rng, encodings):
    """One mask for all lanes, as compilers give it. Half of them treat both signs alike."""
    form, wave, mask = (
        plain(target, mnemonic, "e64", encodings),
        Wave.random(rng, lanes=target.lanes),
        rng.getrandbits(10),
    )
    if rng.random() < 0.5:
        mask = mask & 0x3F | int(f"{mask >> 2 & 15:04b}"[::-1], 2) << 6
    wave.exec, wave.s[4] = ALL_LANES, mask
    form.sources[1].uniform = "s4", mask
    fill_sources(rng, form, wave)
    operand = form.sources[0].type
    wave.fill(form.sources[0].register, values.edges(operand.kind, operand.width), operand.dwords)
    return finish(form, wave, encodings)


def cases(target, mnemonic, rng, family):
    encodings = vector_forms.survey(target, family)[mnemonic]
    assert encodings, f"llvm-mc takes no form of {mnemonic}"
    made = [
        edge_case(target, mnemonic, rng, part, encodings)
        for part in range(PAIRINGS // target.lanes)
    ]
    for encoding in encodings:
        # Comparisons are many and alike.
        count = (
            1
            if mnemonic.startswith("v_cmp")
            else RANDOM_CASES[encoding] * (2 if len(encodings) == 1 else 1)
        )
        made += [random_case(target, mnemonic, rng, encoding, encodings) for _ in range(count)]
    if "_class_" in mnemonic:
        made += [class_case(target, mnemonic, rng, encodings) for _ in range(CLASS_CASES)]
    return made + [with_known_scalars(case) for case in made if READS_SCALAR.search(case.text)]
