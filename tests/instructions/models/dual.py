"""Dual issue: two instructions that both read before either writes."""

from instructions.harness import dialect

from . import values
from .vector_alu import fill_sources
from .vector_forms import Form
from .vector_model import Model
from .wave import MODE, Case, Wave

# These can only come second.
SECOND_ONLY = ("v_dual_add_u32", "v_dual_lshlrev_b32", "v_dual_and_b32")
CASES = 12


def half(target, name, rng, wave, parity):
    """Registers of different parity are in different banks."""
    form = Form.plain(target, name.replace("v_dual_", "v_"), "e32")
    form.destination = 2 * rng.randrange(3) + parity
    for source in form.sources:
        source.register = 2 * rng.randrange(3) + parity
    if form.literal is not None:
        form.literal = wave.s[9] & ~0x200 | 0x100
    elif rng.random() < 0.25 and form.mask_in is None and form.sources[0].type.count == 1:
        form.sources[0].uniform = "s4", wave.s[4]
    return form


def text_of(name, form):
    operands = str(form).split(" ", 1)[1].removesuffix(", vcc_lo")
    return f"{name} {operands}"


def make_case(target, rng, names):
    wave = Wave.random(rng, lanes=target.lanes)
    wave.s[MODE], parity = values.random_mode(rng), rng.getrandbits(1)
    forms = [half(target, name, rng, wave, parity ^ index) for index, name in enumerate(names)]
    if rng.random() < 0.7:
        # Each may read what the other writes.
        for form in forms:
            form.sources[0].register ^= 1
    for form in forms:
        fill_sources(rng, form, wave)
    after = wave.copy()
    for form in forms:
        alone = Model(form, wave).run()
        after.fill(form.destination, [alone.get(form.destination, lane) for lane in range(32)])
        after.tolerances += alone.tolerances
    return Case(" :: ".join(map(text_of, names, forms)), wave, after)


def cases(target, mnemonic, rng):
    known = [name for name in dialect.names(target.name) if name.startswith("v_dual_")]
    # The literal of v_fmamk would have to share a bank with the other's third source.
    partners = [name for name in known if "mk_" not in name]
    if "mk_" in mnemonic:
        partners = [name for name in partners if not name.startswith(("v_dual_fmac", "v_dual_dot"))]
    for index in range(CASES):
        if index % 2 or mnemonic in SECOND_ONLY:
            names = rng.choice([name for name in partners if name not in SECOND_ONLY]), mnemonic
        else:
            names = mnemonic, rng.choice(partners)
        yield make_case(target, rng, names)
