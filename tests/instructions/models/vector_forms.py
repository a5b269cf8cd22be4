"""The ways to write a vector ALU instruction. llvm-mc says which of them a target has."""

import re
from dataclasses import dataclass, field
from functools import cache

from instructions.harness import assembler
from instructions.harness.targets import Target

from . import manual
from .wave import VCC, register_name

# With their suffixes.
ENCODINGS = {
    **{name: name for name in ("e32", "e64", "sdwa", "dpp", "e64_dpp")},
    "dpp8": "dpp",
    "e64_dpp8": "e64_dpp",
}
WITH_LITERAL = re.compile(r"[sv]_(?:dual_)?(?:mad|fma)([am])k_.*")
SOURCES = (0, 4, 8)
DESTINATION = 12


@dataclass
class Source:
    type: manual.Type
    register: int
    # The text and the bits of a scalar or a constant, which takes the register's place.
    uniform: tuple[str, int] | None = None
    neg: bool = False
    abs: bool = False
    sext: bool = False

    def text(self, half):
        register = register_name("v", self.register, self.type.dwords) + half
        text = self.uniform[0] if self.uniform else register
        for modifier in ("sext", "abs", "neg"):
            text = f"{modifier}({text})" if getattr(self, modifier) else text
        return text


@dataclass
class Form:
    target: Target
    mnemonic: str
    encoding: str
    sources: list[Source]
    result: manual.Type | None  # None for a comparison.
    mask_in: int | None
    mask_out: int | None
    destination: int = DESTINATION
    # The constant of v_madmk and v_madak.
    literal: int | None = None
    # Whether 16-bit registers end in .l or .h, which then stand for op_sel.
    names_halves: bool = False
    # What follows the operands. A value is True, a list, or printed as it is.
    modifiers: dict = field(default_factory=dict)

    @classmethod
    def plain(cls, target, mnemonic, encoding, names_halves=False):
        fields = manual.fields(target, mnemonic)
        types = [fields[name] for name in ("src0", "src1", "src2") if name in fields]
        compares = mnemonic.startswith("v_cmp")
        only_exec = mnemonic.startswith("v_cmpx") and target.generation > 9
        form = cls(
            target,
            mnemonic,
            encoding,
            [
                Source(operand, SOURCES[index])
                for index, operand in enumerate(types)
                if operand.kind != "m"
            ],
            result=None if compares else fields["vdst"],
            mask_in=VCC if types[-1].kind == "m" else None,
            mask_out=VCC if (compares and not only_exec) or "sdst" in fields else None,
            literal=0x1234 if WITH_LITERAL.fullmatch(mnemonic) else None,
            names_halves=names_halves,
        )
        if encoding.endswith("dpp8"):
            form.modifiers["dpp8"] = [0] * 8
        elif encoding.endswith("dpp"):
            operands = [each for each in (form.result, *types) if each and each.kind != "m"]
            wide = any(operand.dwords > 1 for operand in operands)
            form.modifiers["row_newbcast" if wide else "row_shr"] = 1
        return form

    def half(self, index, operand):
        if not self.names_halves or operand.bits != 16:
            return ""
        return ".h" if self.modifiers.get("op_sel", [0] * 4)[index] else ".l"

    def __str__(self):
        operands = [
            source.text(self.half(index, source.type)) for index, source in enumerate(self.sources)
        ]
        if self.literal is not None:
            operands.insert(1 if "mk_" in self.mnemonic else 2, hex(self.literal))
        if self.mask_in is not None:
            operands.append(register_name("s", self.mask_in, self.target.mask_dwords))
        if self.mask_out is not None:
            operands.insert(0, register_name("s", self.mask_out, self.target.mask_dwords))
        if self.result:
            half = self.half(len(self.sources), self.result)
            operands.insert(0, register_name("v", self.destination, self.result.dwords) + half)
        modifiers = [
            name if value is True else f"{name}:{value}"
            for name, value in self.modifiers.items()
            if name != "op_sel" or not self.names_halves
        ]
        return " ".join(
            [f"{self.mnemonic}_{ENCODINGS[self.encoding]}", ", ".join(operands), *modifiers]
        )


def probes(form):
    """One line of assembly for each feature that the encoding may have."""
    count, encoding, last = len(form.sources), form.encoding, form.modifiers
    if encoding.startswith(("e64", "sdwa")):
        for feature, modifier in (
            ("clamp", {"clamp": True}),
            ("omod", {"mul": 2}),
            ("op_sel", {"op_sel": [1] * (count + 1)}),
        ):
            form.modifiers = modifier | last
            yield feature, str(form)
        form.modifiers = last
    if form.names_halves:
        yield "halves", str(form)
    modifiers = {"e32": (), "dpp8": (), "sdwa": ("neg", "abs", "sext")}.get(
        encoding, ("neg", "abs")
    )
    for index, source in enumerate(form.sources):
        for modifier in modifiers:
            setattr(source, modifier, True)
            yield f"{modifier}{index}", str(form)
            setattr(source, modifier, False)
        for feature, text in (
            ("scalar", register_name("s", 4, source.type.dwords)),
            ("inline", "1"),
            ("literal", "0x1234"),
        ):
            source.uniform = (text, 0)
            yield f"{feature}{index}", str(form)
        source.uniform = None


@cache
def survey(target, mnemonics):
    """For each mnemonic, the features of each encoding that it has."""
    plain = [
        Form.plain(target, name, encoding, names_halves)
        for name in mnemonics
        for encoding in ENCODINGS
        for names_halves in (False, True)[: 1 + (target.generation > 10)]
    ]
    known = assembler.accepted(target, list(map(str, plain)))
    lines = {
        (form.mnemonic, form.encoding): dict(probes(form))
        for form in plain
        if str(form) in known and form.names_halves == bool(re.search(r"\.l\b", str(form)))
    }
    known = assembler.accepted(
        target, [line for probed in lines.values() for line in probed.values()]
    )
    found = {name: {} for name in mnemonics}
    for (name, encoding), probed in lines.items():
        found[name][encoding] = {feature for feature, line in probed.items() if line in known}
    return found
