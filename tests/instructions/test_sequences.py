"""A run of instructions in one block must do what they do in a block each.

test_instructions.py checks instructions alone. This checks what happens between them: forwarded
registers, folded constants, dropped writes and results that are computed in place.
"""

import functools

import pytest

from .harness import checker, kernels, machine, nans
from .harness.targets import Target
from .models import families, values
from .models.floats import DEFAULT_MODE
from .models.wave import MODE, Case, Wave

FAMILIES = (
    "scalar_alu",
    "scalar_floats",
    "dual",
    "lanes",
    "compare",
    "vector_integer",
    "packed",
    "convert",
    "vector_f16",
    "vector_f32",
    "vector_f64",
)
# The cases of these expect a small register index.
NEEDS_SETUP = ("s_movrel", "v_movrel", "v_swaprel", "s_set_gpr_idx")
MNEMONICS = 12
SEQUENCES = 400
LENGTH = 12
BLOCK_END = "\ns_branch 0\n"
# s[96:97] points at the wave's first state, and v126 holds four times the lane's number.
MEMORY_ACCESSES = (
    "s_load_dwordx4 s[{0}:{3}], s[96:97], 16",
    "global_load_dwordx2 v[{0}:{1}], v126, s[96:97] offset:256",
    "ds_write_b32 v126, v{0}",
    "ds_read2_b32 v[{0}:{1}], v126 offset1:1",
    "ds_add_rtn_u32 v{0}, v126, v{0}",
)
MOVES = (
    "s_mov_b32 s{0}, {value}",
    "s_mov_b32 s{1}, {value}",
    "s_mov_b64 s[{0}:{1}], vcc",
    "s_mov_b32 s{0}, s5",
    "s_mov_b32 s5, s{1}",
    "v_mov_b32 v{0}, v12",
    "v_mov_b32 v{0}, {value}",
)
DOUBLE_OPERATIONS = (
    "v_fma_f64 {0}, {1}, {2}, {3}",
    "v_mul_f64 {0}, {1}, {2}",
    "v_add_f64 {0}, {1}, {2}",
)
ONLOOKERS = (
    "v_mov_b32 v{0}, v{1}",
    "v_mov_b32 v12, v{0} row_shr:1",
    "v_readlane_b32 s4, v{0}, 9",
    "s_mov_b32 s8, 0\ns_mov_b32 s9, 0x4009{0}{1}00",
    "v_max_f64 v[4:5], v[0:1], v[2:3]",
)
GFX90A = Target("gfx90a")
LINK = "v_mfma_f32_32x32x2f32 a[0:15], v1, v2, a[0:15]"
STORE_SUM = "v_lshlrev_b32 v0, 2, v0\nglobal_store_dword v0, a0, s[0:1]"
BETWEEN_MATRICES = (
    *["v_sub_f32 v{a}, v{a}, v{b}", "ds_read_b32 v{a}, v126"] * 3,
    "ds_write_b32 v126, v{a}",
    "s_xor_b64 exec, exec, vcc",
    "v_mov_b32 v{a}, 1.0",
    "v_accvgpr_read_b32 v{a}, {one}",
    "v_accvgpr_write_b32 {one}, v{a}",
    "v_mfma_f32_32x32x2f32 {sums}, v{a}, v{b}, {sums} blgp:1",
    "v_mfma_f32_32x32x2f32 {sums}, v{a}, v{b}, 0",
    "v_mfma_f32_32x32x2f32 {sums}, {one}, v{b}, {sums}",
    "v_mfma_f32_32x32x2f32 a[32:47], v{a}, v{b}, {sums}",
)


def glue(rng):
    """Feeds constants, memory and earlier results to the registers that cases read."""
    first = rng.choice((0, 4, 4, 8))
    text = rng.choice(rng.choice((MOVES, MOVES, MEMORY_ACCESSES)))
    return text.format(*range(first, first + 4), value=values.random_element(rng, "u", 32))


def sample_texts(target, family, rng):
    names = [name for name in families.members(target, family) if not name.startswith(NEEDS_SETUP)]
    chosen = tuple(rng.sample(names, min(len(names), MNEMONICS)))
    return [case.text for _, case in families.cases(target, family, chosen, lambda _: rng)]


def test_blocks_do_what_their_instructions_do(target, rng):
    pools = [
        sample_texts(target, family, rng) for family in FAMILIES if families.members(target, family)
    ]
    sequences = []
    for _ in range(SEQUENCES):
        mix = [pools[0], *rng.sample(pools, 2)]
        sequences.append(
            [
                glue(rng) if rng.random() < 0.4 else rng.choice(rng.choice(mix))
                for _ in range(LENGTH)
            ]
        )
    compare(target, rng, sequences, values.random_mode)


def double_operation(rng):
    pairs = [f"v[{first}:{first + 1}]" for first in rng.choices((0, 0, 2, 2, 4), k=4)]
    if rng.random() < 0.4:
        pairs[rng.randint(1, 3)] = rng.choice(("s[4:5]", "s[8:9]", "2.0", "-v[2:3]", "|v[0:1]|"))
    return rng.choice(DOUBLE_OPERATIONS).format(*pairs)


def test_runs_of_doubles_do_what_their_instructions_do(target, rng):
    """The interpreter keeps their results out of registers until something else looks."""

    def instruction():
        if rng.random() < 0.85:
            return double_operation(rng)
        return rng.choice(ONLOOKERS).format(*rng.choices(range(6), k=2))

    sequences = [[instruction() for _ in range(LENGTH)] for _ in range(SEQUENCES // 2)]
    compare(target, rng, sequences, lambda _: DEFAULT_MODE)


def test_chains_of_matrices_do_what_their_instructions_do(rng):
    """Compiled code joins those that add to the same sums, unless something else looks."""

    def instruction():
        a, b = rng.choices(range(6), k=2)
        first = rng.choice((0, 0, 0, 0, 16, 16, 16, 8))
        sums = f"a[{first}:{first + 15}]"
        if rng.random() < 0.7:
            return f"v_mfma_f32_32x32x2f32 {sums}, v{a}, v{b}, {sums}"
        return rng.choice(BETWEEN_MATRICES).format(a=a, b=b, sums=sums, one=f"a{first + a}")

    sequences = [[instruction() for _ in range(2 * LENGTH)] for _ in range(20)]
    sequences += [[LINK] * links for links in range(2, 11)]
    compare(GFX90A, rng, sequences, lambda _: DEFAULT_MODE, agprs=48)


def test_matrices_are_chained(tmp_path):
    launch = kernels.launch(GFX90A, "\n".join([LINK] * 8 + [STORE_SUM]), 64)
    kernels.words(*machine.run_on(machine.dumping_path(tmp_path), GFX90A, [launch]))
    assert sum(path.read_text().count("= MATRIX") for path in tmp_path.glob("*.wave")) == 1


def run_on(path, target, texts, waves):
    run = functools.partial(machine.run_on, path)
    return checker.execute(target, texts, waves, may_share=True, run=run)


def retrace_on_card(target, sequences, waves):
    """A NaN's payload may differ there, and a later instruction may take it for a number.

    So each instruction is interpreted from what the card had made of those before it.
    """
    interpreter, card = machine.paths()
    steps = [
        (texts[: end + 1], wave)
        for texts, wave in zip(sequences, waves, strict=True)
        for end in range(len(texts))
    ]
    starts = [wave for _, wave in steps]
    got = run_on(card, target, ["\n".join(texts) for texts, _ in steps], starts)
    assert {outcome.status for outcome in got} <= {"done"}
    befores = [
        checker.wave_from(target, got[index - 1], wave) if len(texts) > 1 else wave
        for index, (texts, wave) in enumerate(steps)
    ]
    wanted = run_on(interpreter, target, [texts[-1] for texts, _ in steps], befores)
    for (texts, _), on_card, interpreted in zip(steps, got, wanted, strict=True):
        if "s[96:97]" in texts[-1]:  # It loads the state that the run began with.
            continue
        right, made = (outcome.memory[checker.OUTPUT] for outcome in (interpreted, on_card))
        if nans.with_payloads_of(right, made, nans.types_in(texts[-1])) != right:
            pytest.fail("\n".join([*texts, machine.difference(interpreted, on_card)]), False)


def compare(target, rng, sequences, choose_mode, agprs=0):
    agprs = agprs or target.agprs
    waves = [Wave.random(rng, agprs=agprs, lds=512, lanes=target.lanes) for _ in sequences]
    for wave in waves:
        wave.s[MODE] = choose_mode(rng)
    joined = ["\n".join(texts) for texts in sequences]
    parted = [BLOCK_END + BLOCK_END.join(texts) + BLOCK_END for texts in sequences]
    together, apart = (
        checker.execute(target, each, waves, may_share=machine.ON_CARD) for each in (joined, parted)
    )
    doubted, their_waves = [], []
    for texts, wave, got, wanted in zip(sequences, waves, together, apart, strict=True):
        if machine.ON_CARD and "paths differ" in (got.status, wanted.status):
            doubted += [texts, [BLOCK_END + text for text in texts]]
            their_waves += [wave, wave]
            continue
        if got.status == wanted.status == "done":
            case = Case("", wave, checker.wave_from(target, wanted, wave))
            wrong = list(checker.differences(case, checker.wave_from(target, got, wave)))
        else:
            wrong = [str(got), str(wanted)]
        if wrong:
            pytest.fail("\n".join([*texts, *wrong[:4]]), pytrace=False)
    if doubted:
        retrace_on_card(target, doubted, their_waves)


BIT_SELECTS = {
    "bfi": "v_bfi_b32 v8, 0x7ff, v4, v8",
    "or": "v_and_b32 v5, 0x7ff, v4\nv_and_b32 v6, 0xfffff800, v8\nv_or_b32 v8, v5, v6",
    "add": "v_and_b32 v5, 0x7ff, v4\nv_and_b32 v6, 0xfffff800, v8\nv_add_u32 v8, v5, v6",
    "shifts": "v_and_b32 v5, 0x7ff, v4\nv_lshrrev_b32 v6, 11, v8\nv_lshl_add_u32 v8, v6, 11, v5",
}


@pytest.mark.parametrize("name", BIT_SELECTS)
def test_bits_are_selected_in_some_lanes(name, rng):
    """LLVM gives a masked vpternlog the wrong table when it takes an operand from memory."""
    wave = Wave.random(rng, lanes=32)
    wave.exec = 0x7FFE7FFE
    after = wave.copy()
    for lane in wave.active:
        after.set(8, lane, wave.get(8, lane) & 0xFFFFF800 | wave.get(4, lane) & 0x7FF)
        after.set(5, lane, 0)
        after.set(6, lane, 0)
    case = Case(f"{BIT_SELECTS[name]}\nv_mov_b32 v5, 0\nv_mov_b32 v6, 0", wave, after)
    assert list(checker.failures(Target("gfx1030", 32), [case])) == [None]
