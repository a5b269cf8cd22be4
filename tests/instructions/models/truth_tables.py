"""v_bitop3, whose modifier fields hold a truth table."""

from . import manual
from .primitives import insert
from .wave import Case, Wave

PATTERN = r"v_bitop3_b\d+"


def make_case(target, mnemonic, rng, table):
    wave, width, result = Wave.random(rng), int(mnemonic[-2:]), rng.choice((0, 3))
    halves = [rng.getrandbits(1) * (width == 16) for _ in range(4)]
    fields = {"INST_OMOD": table >> 6, "INST_ABS": table >> 3, "INST_NEG": table}
    after, meaning = wave.copy(), manual.meaning(target, mnemonic)
    for lane in wave.active:
        sources = {f"S{index}": wave.get(index, lane) >> 16 * halves[index] for index in range(3)}
        bits = meaning(sources | fields)["D"]
        after.set(result, lane, insert(wave.get(result, lane), 16 * halves[3], width, bits))
    text = f"{mnemonic} v{result}, v0, v1, v2 bitop3:{table}"
    return Case(text + f" op_sel:{halves}" * any(halves), wave, after)


def cases(target, mnemonic, rng):
    return [
        make_case(target, mnemonic, rng, table) for table in (0, 255, *rng.sample(range(256), 30))
    ]
