"""Encodings to try: from the table's rows, from the manual's formats, and at random."""

import random

TARGET = "gfx90a"
LITERAL = 255

# Legal values that tell the operands apart. Fields that no operand uses stay 0.
USUAL = {
    **{"sdst": 16, "vdst": 32, "src0": 4, "src1": 8, "src2": 64, "imm": 1},
    **{"vaddr": 2, "vdata": 12, "vdata2": 20, "sbase": 4, "soffset": 3},
}
USUAL_MODIFIERS = {
    **{"select0": 6, "select1": 6, "dst_select": 6, "has_sdst": 1, "has_offset": 1, "offen": 1},
    **{"dpp_control": 0x151, "row_mask": 15, "bank_mask": 15},
    **{"op_sel_hi0": 1, "op_sel_hi1": 1, "op_sel_hi2": 1},
}
# A constant of each class shows the operand's type: integer, float and literal.
SOURCES = [12, 193, 242, LITERAL]
VALUES = {
    **dict.fromkeys(("src0", "src1", "src2", "soffset"), SOURCES),
    **{"select0": [1, 5], "select1": [3, 4], "dst_select": [2, 5], "dst_unused": [1, 2]},
    **{"omod": [1, 3], "op_sel": [1, 2, 4, 8], "neg_lo": [1, 2, 4], "neg_hi": [1, 2, 4]},
    **{"dpp_control": [0x1B, 0x112], "offset": [8, -8], "imm": [0, 0x8123], "sbase": [0x7F]},
    "sdst": [106],
}


def encode(form, row, values):
    mask, bits = form.pattern(row, TARGET)
    for name, value in values.items():
        field = form.fields[name]
        bits |= value << field.first & field.mask & ~mask
    words = tuple(bits >> 32 * i & 0xFFFFFFFF for i in range(form.words))
    has_literal = LITERAL in (values.get("src0"), values.get("src1")) or any(
        operand.role == "literal" for operand in row.operands
    )
    return (*words, 0x1234) if form.literal and has_literal else words


def usual_values(table, form, row):
    """The field values of a plain, legal instruction."""
    values = {name: value for name, value in USUAL_MODIFIERS.items() if name in form.fields}
    roles = {operand.role for operand in row.operands}
    for operand in row.operands:
        role = table.roles[operand.role]
        if name := role.get("field"):
            is_scalar = operand.type == "mask" or role["reading"] == "scalar_source"
            is_vector = form.fields[name].width == 9 and not is_scalar
            values[name] = 128 if operand.role == "ssrc0" else USUAL[name] + 256 * is_vector
    if "src1" not in values:
        values.pop("select1", None)
    if "buffer_address" not in roles:
        values.pop("offen", None)
    if not row.operands or row.mnemonic in ("s_memtime", "s_memrealtime"):
        values = {name: values[name] for name in ("dpp_control",) if name in values}
    if "smem_offset" in roles:
        values["soffset"] = 0
    if "scratch_address" in roles:
        values["sbase"] = 0x7F
    if "mix" in row.flags:
        values["op_sel_hi1"] = 0
    if "atomic" in row.flags:
        values["glc"] = 1
    if "gds" in row.flags:
        values["gds"] = 1
    if row.mnemonic == "buffer_store_lds_dword":
        values["lds"] = 1
    return values


def variations(form, row, usual):
    """The instruction with one field changed at a time."""
    for name, field in form.fields.items():
        is_unused_operand = name in USUAL and name not in usual
        if name == "opcode" or field.width == 0 or is_unused_operand:
            continue
        for value in VALUES.get(name, [usual.get(name, 0) ^ 1] if name not in USUAL else []):
            # llvm-mc crashes when it looks for a literal that is not there.
            if value != LITERAL or form.literal:
                yield encode(form, row, usual | {name: value})


# Each format's fixed bits, its opcode field, and operand bits that between them suit every
# opcode. They are written out here so that a gap in the table cannot hide itself.
FORMATS = {
    "sop1": (0xBE800000, 8, 8, [(0,)]),
    "sop2": (0x80000000, 23, 7, [(0,)]),
    "sopc": (0xBF000000, 16, 7, [(0,)]),
    "sopk": (0xB0000000, 23, 5, [(0,), (0, 0x1234)]),
    "sopp": (0xBF800000, 16, 7, [(0,)]),
    "smem": (0xC0000000, 18, 8, [(0, 0)]),
    "vop1": (0x7E000000, 9, 8, [(0,), (0x100,), (0xF9, 0), (0xFA, 0x15100)]),
    "vop2": (0x00000000, 25, 6, [(0,), (0, 0x1234), (0xF9, 0), (0xFA, 0x15100)]),
    "vopc": (0x7C000000, 17, 8, [(0,), (0xF9, 0), (0xFA, 0x15100)]),
    "vop3": (0xD0000000, 16, 10, [(0, 0), (0, 0x100), (0, 0x4020100)]),
    "vintrp": (0xD4000000, 16, 2, [(0,)]),
    "export": (0xC4000000, 0, 0, [(0, 0)]),
    "ds": (0xD8000000, 17, 8, [(0, 0), (1 << 16, 0)]),
    "flat": (0xDC000000, 18, 7, [(kind << 13, 0) for kind in range(8)]),
    "mubuf": (0xE0000000, 18, 7, [(0, 0), (1 << 16, 0)]),
    "mtbuf": (0xE8000000, 15, 4, [(0, 0)]),
    "mimg": (0xF0000000, 18, 7, [(0x100, 0), (0x300, 0)]),
}


def every_opcode():
    return [
        (fixed | opcode << first | bits, *rest)
        for fixed, first, width, patterns in FORMATS.values()
        for opcode in range(1 << width)
        for bits, *rest in patterns
    ]


def random_words(count):
    """One to three words, with few bits set in most, since unused fields must often be 0."""
    generator = random.Random(90)

    def word():
        bits = generator.getrandbits(32)
        for _ in range(generator.randrange(3)):
            bits &= generator.getrandbits(32)
        return bits

    prefixes = [0, *(fixed for fixed, *_ in FORMATS.values()), 0xD3800000, 0xF9, 0xFA]
    return [
        (word() | generator.choice(prefixes), word(), word())[: generator.choice((1, 2, 3, 3))]
        for _ in range(count)
    ]
