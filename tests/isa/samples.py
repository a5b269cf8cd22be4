"""Encodings to try, made from the table's rows."""

from harness import TARGETS

LITERAL = 255
FIRST_VGPR = 256

# Legal values that tell the operands apart. Fields that no operand uses stay 0.
USUAL = {
    **{"sdst": 16, "vdst": 32, "src0": 4, "src1": 8, "src2": 64, "scale0": 1, "scale1": 2},
    **{"imm": 1, "vaddr": 2, "vdata": 12, "vdata2": 20, "sbase": 4, "soffset": 3},
}
USUAL_MODIFIERS = {
    **{"select0": 6, "select1": 6, "dst_select": 6, "has_sdst": 1, "has_offset": 1, "offen": 1},
    **{"row_mask": 15, "bank_mask": 15, "dpp_lanes": 0o12345670, "op_sel_hi": 7},
    **{"has_address": 1, "data_format": 1},
}
# A constant of each class shows the operand's type: integer, float and literal.
SOURCES = [12, 193, 242, LITERAL]
VALUES = {
    **dict.fromkeys(("src0", "src1", "src2", "soffset", "scale0", "scale1"), SOURCES),
    **dict.fromkeys(("neg_lo", "neg_hi", "blgp", "cbsz", "hint"), (1, 2, 4)),
    **dict.fromkeys(("scale_byte0", "scale_byte1", "index_key", "scope"), (1, 2)),
    **dict.fromkeys(("vmcnt", "expcnt", "lgkmcnt", "source_byte", "result_byte"), ()),
    **{"select0": [1, 5], "select1": [3, 4], "dst_select": [2, 5], "dst_unused": [1, 2]},
    **{"omod": [1, 3], "op_sel": [1, 2, 4, 8], "op_sel_hi": [3, 5, 6], "sdst": [106, 124]},
    **{"dpp_control": [0x1B, 0x112], "offset": [8, -8], "imm": [0, 0x8123, 0xFFFF]},
    "sbase": [124, 125, 127],
}


def encode(form, row, values):
    mask, bits = form.pattern(row.opcode)
    for name, value in values.items():
        bits |= form.fields[name].place(value) & ~mask
    if "dual" in form.fields:  # The other of the pair is v_dual_mov_b32 v33, v7, or v32.
        second = "is_second" in form.fields
        bits |= 8 << 22 | 0x107 | 32 << 56 if second else 8 << 17 | 0x107 << 32 | 16 << 49
    words = tuple(bits >> 32 * i & 0xFFFFFFFF for i in range(form.words))
    has_literal = any(
        values.get(name) == LITERAL and form.fields[name].width and not form.fields[name].bias
        for name in ("src0", "src1", "src2")
    ) or any(operand.role == "literal" for operand in row.operands)
    return (*words, 0x1234) if form.literal and has_literal else words


def operand_values(table, form, row):
    for operand in row.operands:
        role = table.roles[operand.role]
        if (name := role.get("field")) not in USUAL:
            continue
        is_scalar = operand.type == "mask" or role["reading"] == "scalar_source"
        is_vector = form.fields[name].width == 9 and not is_scalar
        if operand.role == "ssrc0":
            yield name, 128
        elif name == "sdst" and "writes_exec" in row.flags:
            yield name, 126
        else:
            yield name, USUAL[name] // form.fields[name].scale + FIRST_VGPR * is_vector


def usual_values(table, form, row):
    """The field values of a plain, legal instruction."""
    values = {name: value for name, value in USUAL_MODIFIERS.items() if name in form.fields}
    values |= operand_values(table, form, row)
    roles = {operand.role for operand in row.operands}
    if "src1" not in values:
        values.pop("select1", None)
    if "buffer_address" not in roles:
        values.pop("offen", None)
    if not row.operands or row.mnemonic in ("s_memtime", "s_memrealtime"):
        values = {}
    if "dpp_control" in form.fields:
        values["dpp_control"] = 0x151 if "wide" in row.flags else 0x1B
    if "smem_offset" in roles and "has_offset" in form.fields:
        values["soffset"] = 0
    if "no_base" in form.fields and ("scratch_address" in roles or "saddr" not in roles):
        values |= {"sbase": form.fields["no_base"].bias} if "sbase" in form.fields else {}
    if "mix" in row.flags:
        values["op_sel_hi"] = 5
    if "lds" in form.fields and form.fields["lds"].bias:
        del values["vdst"]
    if (
        row.target in TARGETS.groups["cdna1"]
        and "atomic" in row.flags
        and "f" in row.operands[0].type
    ):
        values["vdst"] = 0  # These cannot return a value.
    elif "atomic" in row.flags:
        values[next(name for name in ("glc", "sc0", "hint") if name in form.fields)] = 1
    if row.mnemonic.startswith("ds_gws"):
        values["gds"] = 1
    if row.mnemonic == "buffer_store_lds_dword":
        values["lds"] = 1
    if "has_sdst" in values and "writes_exec" in row.flags:
        values["has_sdst"] = values["sdst"] = 0
    if "dual" in form.fields:
        values["vdst"] = 32
    if row.mnemonic.startswith("v_s_"):
        values["src0"] = 4
    if "barrier_" in row.mnemonic and "src0" in values:
        values["src0"] = 193
    if (
        row.mnemonic.startswith("s_waitcnt_")
        and row.target in TARGETS.groups["gfx11"]
        and "sdst" in values
    ):
        values["sdst"] = 124
    return values


def variations(form, row, usual):
    """The instruction with one field changed at a time."""
    for name, field in form.fields.items():
        is_unused_operand = name in USUAL and name not in usual
        if name == "opcode" or field.width == 0 or is_unused_operand:
            continue
        values = list(VALUES.get(name, [usual.get(name, 0) ^ 1] if name not in USUAL else []))
        if "halves" in form.fields and name in ("vdst", "src0", "src1"):
            values.append(usual[name] + 128)
        if name == "src1" and "long_dpp" in form.name and row.mnemonic.startswith("v_fmac"):
            continue  # LLVM misreads these constants.
        if name == "src0" and "barrier_" in row.mnemonic:
            values = [125, 130]  # llvm-mc crashes on a literal.
        for value in values:
            # llvm-mc crashes when it looks for a literal that is not there.
            if value != LITERAL or form.literal or field.bias:
                yield encode(form, row, usual | {name: value})
