"""Encodings to try that owe nothing to the table, so that a gap in it cannot hide itself."""

import random

from harness import TARGETS

# Each format's fixed bits, the first bit and the width of its opcode, and operand bits that between
# them suit every opcode.
SDWA, DPP, ROW_DPP, DPP8 = (0xF9, 0x60600), (0xFA, 0), (0xFA, 0x15100), (0xE9, 0)
EXTENDED = [SDWA, (0xF9, 0), DPP, ROW_DPP, DPP8]
SOURCES = [(0, 0), (0, 0x100), (0, 0x20100), (0, 0x4020100), (0x4000, 0x1C020100)]
IMAGES = [(0x100, 0), (0x300, 0), (0xF00, 0), (0x9F01, 0), (0xF01, 0), (0x8F80, 0), (0xF18, 0)]
EVERYWHERE = {
    "sop1": (0xBE800000, 8, 8, [(0,)]),
    "sop2": (0x80000000, 23, 7, [(0,), (0, 0x1234)]),
    "sopc": (0xBF000000, 16, 7, [(0,)]),
    "sopk": (0xB0000000, 23, 5, [(0,), (0, 0x1234)]),
    "sopp": (0xBF800000, 16, 7, [(0,)]),
    "vop1": (0x7E000000, 9, 8, [(0,), (0x100,), *EXTENDED]),
    "vop2": (0x00000000, 25, 6, [(0,), (0, 0x1234), *EXTENDED]),
    "vopc": (0x7C000000, 17, 8, [(0,), SDWA, DPP]),
}
GFX9 = EVERYWHERE | {
    "smem": (0xC0000000, 18, 8, [(0, 0)]),
    "vop3": (0xD0000000, 16, 10, [*SOURCES, (0, 0x20000)]),
    "scaled": (0xD3AC0000, 80, 7, [(0, 0x20100, 0xD3800800, 0x4020100)]),
    "vintrp": (0xD4000000, 16, 2, [(0,)]),
    "export": (0xC4000000, 0, 0, [(0, 0)]),
    "ds": (0xD8000000, 17, 8, [(0, 0), (1 << 16, 0)]),
    "flat": (0xDC000000, 18, 7, [(kind << 13, 0) for kind in range(6)]),
    "mubuf": (0xE0000000, 18, 7, [(0, 0), (1 << 16, 0)]),
    "mtbuf": (0xE8000000, 15, 4, [(0, 0)]),
    "mimg": (0xF0000000, 18, 7, IMAGES[:3]),
}
GFX10 = EVERYWHERE | {
    "smem": (0xF4000000, 18, 8, [(0, 0)]),
    "vop3": (0xD4000000, 16, 10, [*SOURCES[:4], (126, 0), (0, 0x20000)]),
    "vop3p": (0xCC000000, 16, 10, SOURCES),
    "vintrp": (0xC8000000, 16, 2, [(0,)]),
    "export": (0xF8000000, 0, 0, [(0, 0)]),
    "ds": (0xD8000000, 18, 8, [(0, 0), (1 << 17, 0)]),
    "flat": (0xDC000000, 18, 7, [(kind << 14, 0x7D0000) for kind in range(7)]),
    "mubuf": (0xE0000000, 18, 8, [(0, 0), (1 << 14, 0)]),
    "mtbuf": (0xE8000000, 16, 3, [(0, 0), (0, 1 << 21)]),
    "mimg": (0xF0000000, 18, 7, IMAGES),
}
GFX11 = GFX10 | {
    "vop3_dpp": (0xD4000000, 16, 10, [(0, 0xFA, 0), (0, 0x200FA, 0), (126, 0xFA, 0)]),
    "vop3p_dpp": (0xCC000000, 16, 7, [(0, 0x40200FA, 0), (0x4000, 0x1C0200FA, 0)]),
    "vopd": (0xC8000000, 17, 9, [(0, 0), (0, 0, 0x1234)]),
    "ldsdir": (0xCE000000, 20, 2, [(0,)]),
    "flat": (0xDC000000, 18, 7, [(kind << 16 | 1 << 14, 0x7C0000) for kind in range(4)]),
    "mtbuf": (0xE8000000, 15, 4, [(0, 0)]),
    "mimg": (0xF0000000, 18, 8, IMAGES),
}
GFX12 = GFX11 | {
    "smem": (0xF4000000, 13, 6, [(0, 0)]),
    "flat": (0xEC00007C, 14, 8, [(kind << 24, 1 << 20, 0) for kind in range(4)]),
    "mubuf": (0xC4000000, 14, 8, [(0, 0, 0), (0, 1 << 20, 0)]),
    "mimg": (0xD0000000, 14, 8, [(1 << 22, 0, 0), (3 << 22, 0, 0), (15 << 22 | 16, 0, 0)]),
    "vsample": (0xE4000000, 14, 8, [(1 << 22, 0, 0), (1 << 22 | 6, 0, 0), (15 << 22, 0, 0)]),
}
FORMATS = {
    target: formats
    for group, formats in {"gfx9": GFX9, "gfx10": GFX10, "gfx11": GFX11, "gfx12": GFX12}.items()
    for target in TARGETS.groups[group]
}


def every_opcode(target):
    for fixed, first, width, patterns in FORMATS[target].values():
        for opcode in range(1 << width):
            for pattern in patterns:
                words = [fixed | pattern[0], *pattern[1:]]
                words[first // 32] |= opcode << first % 32
                yield tuple(words)


def random_words(target, count):
    """One to four words, with few bits set in most, since unused fields must often be 0."""
    generator = random.Random(90)

    def word():
        bits = generator.getrandbits(32)
        for _ in range(generator.randrange(3)):
            bits &= generator.getrandbits(32)
        return bits

    formats = FORMATS[target].values()
    prefixes = [0, *(fixed for fixed, *_ in formats), 0xD3800000, 0xF9, 0xFA]
    for _ in range(count):
        words = (word() | generator.choice(prefixes), word(), word(), word())
        yield words[: generator.choice((1, 2, 3, 4, 4))]
