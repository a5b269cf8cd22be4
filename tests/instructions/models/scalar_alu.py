"""Scalar arithmetic, against the pseudocode."""

from . import manual, values
from .floats import DEFAULT_MODE, unit
from .wave import EXEC, M0, SCC, VCC, Case, Wave, register_name, with_known_scalars

SOURCES = (4, 6)
CASES = 24


def choose_sources(target, rng, wave, types):
    """The text and the bits of each source."""
    chosen, literal = [], rng.randrange(8)
    for index, operand in enumerate(types):
        if index == literal:
            chosen.append(values.literal_constant(rng, operand))
        elif rng.random() < 0.15:
            chosen.append(values.inline_constant(rng, operand))
        else:
            chosen.append(values.scalar_register(target, rng, wave, operand, SOURCES[index]))
    return chosen


def choose_destination(rng, mnemonic, dwords):
    special = (VCC, EXEC) if dwords == 2 else (VCC, VCC + 1, EXEC, EXEC + 1, M0)
    return rng.choice((8, 8, 8, *SOURCES, VCC if "exec" in mnemonic else rng.choice(special)))


def make_case(target, mnemonic, rng, equal):
    fields = manual.fields(target, mnemonic)
    types = [fields[name] for name in ("src0", "src1") if name in fields]
    wave = Wave.random(rng, vgprs=0, lanes=target.lanes)
    sources = choose_sources(target, rng, wave, types)
    if equal and len(types) == 2 and types[0] == types[1]:
        sources[1] = sources[0]
    if "simm16" in fields:
        constant = values.random_element(rng, "u", 16)
        sources.append((hex(constant), constant))
    operands = [text for text, _ in sources]
    inputs = {"SCC": wave.s[SCC], "EXEC": wave.scalar(EXEC, 2)}
    if "sdst" in fields:
        dwords = fields["sdst"].dwords
        destination = choose_destination(rng, mnemonic, dwords)
        if destination == 8:
            old = sources[0][1] if equal else values.random_value(rng, fields["sdst"])
            wave.set_scalar(destination, old, dwords)
        operands.insert(0, register_name("s", destination, dwords))
        inputs["D0"] = wave.scalar(destination, dwords)
        if mnemonic.startswith("s_cmpk"):
            sources.insert(0, (operands[0], inputs["D0"]))
    inputs["SIMM16"] = sources[-1][1]
    inputs |= {f"S{index}": bits for index, (_, bits) in enumerate(sources)}

    unit.reset(DEFAULT_MODE)
    outputs = manual.meaning(target, mnemonic)(inputs)
    after = wave.copy()
    after.s[SCC] = outputs.get("SCC", wave.s[SCC])
    after.set_scalar(EXEC, outputs.get("EXEC", inputs["EXEC"]), 2)
    if "D0" in outputs:
        after.set_scalar(destination, outputs["D0"], dwords)
    return Case(f"{mnemonic} {', '.join(operands)}", wave, after)


def cases(target, mnemonic, rng):
    made = [make_case(target, mnemonic, rng, equal=index < 3) for index in range(CASES)]
    return made + [with_known_scalars(case) for case in made[::2]]
