"""Floats in scalar registers, modelled as one lane of a vector instruction."""

from functools import partial

from . import manual, values
from .floats import unit
from .vector_alu import choose_output_modifiers
from .vector_forms import WITH_LITERAL, Form, Source
from .vector_model import Model
from .wave import MODE, SCC, Case, Wave, with_known_scalars

PATTERN = r"(s|v_s)_\w+_f(16|32)(_[iu]32)?"
CASES = 48


def make_case(target, mnemonic, rng):
    fields, wave = manual.fields(target, mnemonic), Wave.random(rng, lanes=target.lanes)
    wave.s[MODE] = values.random_mode(rng)
    result, destination = fields.get("sdst", fields.get("vdst")), rng.choice((4, 6, 8, 8))
    form = Form(target, mnemonic, "e64", [], result, None, None)
    if result:
        wave.s[destination] = values.random_value(rng, result)
    for name, register in (("src0", 4), ("src1", 6)):
        if operand := fields.get(name):
            constant = operand.count == 1 and rng.random() < 0.15
            wave.s[register] = (
                values.random_value(rng, operand)
                if register == 4 or rng.random() < 0.8
                else wave.s[4]
            )
            uniform = (
                values.inline_constant(rng, operand)
                if constant
                else (f"s{register}", wave.s[register])
            )
            form.sources.append(Source(operand, 0, uniform))
    if mnemonic.startswith("v_"):
        form.sources[0].abs, form.sources[0].neg = (rng.random() < 0.2 for _ in range(2))
        choose_output_modifiers(rng, form, {"clamp", "omod"})
    if WITH_LITERAL.fullmatch(mnemonic):
        form.literal = values.literal_constant(rng, result)[1]
    wave.set(form.destination, 0, wave.s[destination])

    model, after = Model(form, wave), wave.copy()
    first, holds = model.evaluate(0, 0)
    if result:
        second = model.evaluate(0, 0, second=True)[0]
        after.s[destination] = first
        accepts = partial(model.accepts, first, second, unit.interval)
        after.tolerances.append(("s", destination, 1, 0, accepts))
    else:
        after.s[SCC] = holds
    text = str(form).replace("_e64", "").replace(f" v{form.destination},", f" s{destination},")
    return Case(text, wave, after)


def cases(target, mnemonic, rng):
    made = [make_case(target, mnemonic, rng) for _ in range(CASES)]
    return made + [with_known_scalars(case) for case in made[::8]]
