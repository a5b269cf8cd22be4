"""Seeded kernels for runner.h, free of undefined behaviour and of inexact functions."""

import random
import re

from random_programs import shapes

# In a form, a capital letter in braces stands for an expression: Word, Quad, Float, Double,
# Condition, Uniform word, Index, or a constant shift K.
# Adding p.argument hides that a word may be sign-extended. LLVM 22 and earlier would divide such
# words in 24 bits (its issue 194829), or read one as a float through SDWA, which drops the sign.
FORMS = {
    "W": """
        {W} + {W}; {W} - {W}; {W} * {W}; {W} & {W}; {W} | {W}; {W} ^ {W}; ~{W}; {W} + {U}
        {W} << {K}; {W} >> {K}; {W} << {W} % 32; {W} >> {W} % 32; i32({W}) >> {W} % 32
        ({W} + p.argument) / ({W} | 1); ({W} + p.argument) % ({U} | 1)
        {W} / 7; i32({W} + p.argument) / i32({W} >> 1 | 1); i32({W}) % 10
        u8({W}); i8({W}); u16({W}); i16({W}); u16({W} + {W}); i16({W}) >> {K} % 16
        u16({W}) / (u8({W}) | 1); i16({W}) * i16({W}); ({W} & 0xffffff) * ({W} >> 8) + {W}
        least({W}, {W}); most<i32>({W}, {W}); least<i16>({W}, {W}); most<u8>({W}, {W})
        least<i32>(most<i32>({W}, -100), 1000); ({W} & 0xff00ff) | ({W} & 0xff00ff00)
        __builtin_popcount({W}); __builtin_clz({W} | 1); __builtin_ctz({W} | 1U << 31)
        __builtin_bswap32({W}); __builtin_bitreverse32({W}); __builtin_rotateleft32({W}, {W})
        {Q}; {Q} >> 32; u64({W}) * {W} >> 32; bits({F}); truncated({F}); truncated({D})
        {C} ? {W} : {W}; {W} + {C}; array[{W} % 8]; slot(p, {W})
        load<u32>(p, {I}); load<u8>(p, {I}); load<i8>(p, {I}); load<i16>(p, {I}); {I}
    """,
    "Q": """
        {Q} + {Q}; {Q} - {Q}; {Q} * {Q}; {Q} ^ {Q}; {Q} & {Q}; {Q} << {W} % 64; {Q} >> {W} % 64
        i64({Q}) >> {W} % 64; {Q} / 1000003; {W}; i32({W}); u64({W}) * {W} + {Q}; u64({U}) * {U}
        i64(i32({W})) * i32({W}); u64({U}) << {U} % 64; least({Q}, {Q}); most<i64>({Q}, {Q})
        __builtin_popcountll({Q}); bits({D}); {C} ? {Q} : {Q}; load<u64>(p, {I}); {Q} + i32({I})
    """,
    "F": """
        {F} + {F}; {F} - {F}; {F} * {F}; {F} / {F}; -{F}; __builtin_fabsf({F}); {D}; {W}
        __builtin_fmaf({F}, {F}, {F}); __builtin_floorf({F}); __builtin_rintf({F}); i32({W})
        u8({W}); i64({Q}); bits_as<float>({W} + p.argument); {C} ? {F} : {F}; i32({U})
    """,
    "D": """
        {D} + {D}; {D} - {D}; {D} * {D}; {D} / {D}; -{D}; __builtin_fabs({D}); {F}; {W}; {Q}
        __builtin_fma({D}, {D}, {D}); __builtin_ceil({D}); __builtin_trunc({D}); i32({W})
        bits_as<double>({Q}); {C} ? {D} : {D}
    """,
    "C": """
        {W} < {W}; i32({W}) >= i32({W}); u8({W}) == u8({W}); i16({W}) > i16({W}); {W} >> {K} & 1
        {Q} <= {Q}; i64({Q}) < i64({Q}); {F} < {F}; !({F} >= {F}); {D} > {D}; {D} != {D}
        __builtin_isfinite({F}); {C} && {C}; {C} || {C}; {C} != {C}; {U} < {U}; {U} & 2
        p.id < {U} % 400; p.id + {U} < {U}; i32(p.id - {U}) < 70; {I} < 200
    """,
    "U": """
        {U} + {U}; {U} - {U}; {U} * {U}; {U} ^ {U}; {U} & ~{U}; {U} >> {K}; {U} << {U} % 32
        i32({U}) >> {K}; least({U}, {U}); most<i32>({U}, {U}); i8({U}); {U} >> {K} & 63
        {U} < {U} ? {U} : {U}; __builtin_popcount({U}); p.table[{U} % TABLE]; u64({U}) * {U} >> 32
    """,
    "I": """
        p.id + {U} % 4096; p.id * {K} / 2; p.id * 2 + {K}; 4000 - p.id; (p.id + {U}) % 4096
        p.id / 16 * 100 + p.id % 16; p.id ^ {K}; {W} % 8192; {U} % 8192; p.id % 32 * {K}
    """,
}
LEAVES = {
    "W": "s.w0; s.w1; s.w2; s.w3; s.w0; s.w1; p.id; turn; 1; 64; 0x80000000; 0xffff; 0x9e3779b9",
    "Q": "s.q0; s.q1; s.q0; s.q1; 0xffffffff; -3; 0x123456789abcdef",
    "F": "s.f0; s.f1; s.f0; s.f1; 0.5; -4; 0.1; 1e-39",
    "D": "s.d0; s.d1; s.d0; s.d1; 2; -0.3; 1e300",
    "C": "s.w0 & 1; s.w1 & 4; p.id & 8; p.id < 100; p.group & 1",
    "U": "p.argument; p.group; turn; p.argument; p.sizes; 3; 100; -17",
    "I": "p.id; p.id + turn % 64; p.group",
}
TYPES = {"W": "u32", "Q": "u64", "F": "float", "D": "double", "C": "bool", "U": "u32", "I": "u32"}
# {B} is a block. Assignments mostly keep the old value in play, so that no work is dead.
ACTIONS = """
    s.w0 += {W}; s.w1 ^= {W}; s.w2 -= {W}; s.w3 = s.w3 * 3 + {W}; s.q0 += {Q}; s.q1 ^= {Q}
    s.w1 += bits(s.f0), s.f0 = {F}; s.f1 += {F}; s.q1 += bits(s.d0), s.d0 = {D}; s.d1 -= {D}
    array[{W} % 8] += {W}; slot(p, {U}) ^= {W}; accumulate(p, {W}, {W})
    slot(p, {W}) = {W}; accumulate(p, {U}, {W})
"""
CONTROL = (
    "if ({C}) {B}",
    "if ({C}) {B} else {B}",
    "for (u32 end = {U} % 9, turn = 0; turn < end; turn++) {B}",
    "for (u32 end = {W} % 6, turn = 0; turn < end; turn++) {B}",
    "for (u32 turn = 0; turn < 5; turn++) { {B} if ({C}) break; {B} }",
    "for (u32 at = p.id; at < 900; at += 200) { if ({C}) continue; s.w0 += p.table[at]; {B} }",
    "switch ({W} % 4) { case 0: {B} case 1: {B} break; case 2: s.w2++; }",
)


def choices(text):
    return re.split(r"; |\n\s*", text.strip())


def expand(chance, form, depth, nesting=0):
    def fill(hole):
        kind = hole[1]
        if kind == "K":
            return str(chance.randrange(32))
        if kind == "B":
            return block(chance, nesting - 1, chance.randint(1, 2))
        table = FORMS if depth > 0 and chance.random() < 0.8 else LEAVES
        inner = expand(chance, chance.choice(choices(table[kind])), depth - 1)
        return f"(({TYPES[kind]})({inner}))"

    return re.sub(r"\{([A-Z])\}", fill, form)


def block(chance, nesting, length):
    forms = [
        chance.choice(CONTROL)
        if nesting > 0 and chance.random() < 0.4
        else chance.choice(choices(ACTIONS)) + ";"
        for _ in range(length)
    ]
    lines = [expand(chance, form, chance.randint(1, 3), nesting) for form in forms]
    return "{\n" + "\n".join(lines) + "\n}"


def kernel(number):
    chance = random.Random(number)
    phases = [
        f"static BOTH void phase{phase}(const Place &p, State &s) {{\n"
        "u32 turn = 0, array[8] = {s.w0, s.w1, 2, 3};\n"
        f"{block(chance, 2, 3)}\ns.w3 += array[s.w0 % 8];\n}}\n"
        for phase in range(3)
    ]
    return f"struct K{number} {{\n{shapes.members(chance)}{''.join(phases)}}};\n"


def program_of(kernels):
    """From the text of each kernel, by its number."""
    texts = [f"{text}KERNEL({n})\n" for n, text in kernels.items()]
    calls = [f'compare("kernel{n}", K{n}::shapes, on_host<K{n}>);\n' for n in kernels]
    return f"{''.join(texts)}int main() {{\n{''.join(calls)}return finish();\n}}\n"


def program(numbers):
    """A kernel depends on its number alone, so one that fails can be built by itself."""
    return program_of({number: kernel(number) for number in numbers})
