"""The ways to write a vector ALU instruction. llvm-mc says which of them a target has."""

from dataclasses import dataclass, field
from functools import cache

from . import assembler, manual
from .wave import VCC, register_name

ENCODINGS = ("e32", "e64", "sdwa", "dpp")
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

    def __str__(self):
        text = (
            self.uniform[0] if self.uniform else register_name("v", self.register, self.type.dwords)
        )
        for modifier in ("sext", "abs", "neg"):
            text = f"{modifier}({text})" if getattr(self, modifier) else text
        return text


@dataclass
class Form:
    mnemonic: str
    encoding: str
    sources: list[Source]
    result: manual.Type | None  # None for a comparison.
    mask_in: int | None
    mask_out: int | None
    destination: int = DESTINATION
    # The constant of v_madmk and v_madak.
    literal: int | None = None
    # What follows the operands. A value is True, a list, or printed as it is.
    modifiers: dict = field(default_factory=dict)

    @classmethod
    def plain(cls, target, mnemonic, encoding):
        fields = manual.fields(target, mnemonic)
        types = [fields[name] for name in ("src0", "src1", "src2") if name in fields]
        compares = mnemonic.startswith("v_cmp")
        form = cls(
            mnemonic,
            encoding,
            [
                Source(operand, SOURCES[index])
                for index, operand in enumerate(types)
                if operand.kind != "m"
            ],
            result=None if compares else fields["vdst"],
            mask_in=VCC if types[-1].kind == "m" else None,
            mask_out=VCC if compares or "sdst" in fields else None,
            literal=0x1234 if mnemonic.startswith(("v_madmk", "v_madak")) else None,
        )
        if encoding == "dpp":
            form.modifiers["row_newbcast"] = 1
        return form

    def __str__(self):
        operands = [str(source) for source in self.sources]
        if self.literal is not None:
            operands.insert(1 if "madmk" in self.mnemonic else 2, hex(self.literal))
        if self.mask_in is not None:
            operands.append(register_name("s", self.mask_in, 2))
        if self.mask_out is not None:
            operands.insert(0, register_name("s", self.mask_out, 2))
        if self.result:
            operands.insert(0, register_name("v", self.destination, self.result.dwords))
        modifiers = [
            name if value is True else f"{name}:{value}" for name, value in self.modifiers.items()
        ]
        return " ".join([f"{self.mnemonic}_{self.encoding}", ", ".join(operands), *modifiers])


def probes(target, mnemonic, encoding):
    """One line of assembly for each feature that the encoding may have."""
    form = Form.plain(target, mnemonic, encoding)
    count = len(form.sources)
    if encoding in ("e64", "sdwa"):
        plain = str(form)
        yield "clamp", plain + " clamp"
        yield "omod", plain + " mul:2"
        yield "op_sel", plain + f" op_sel:{[1] * (count + 1)}"
    for index, source in enumerate(form.sources):
        for modifier in {"e32": (), "sdwa": ("neg", "abs", "sext")}.get(encoding, ("neg", "abs")):
            setattr(source, modifier, True)
            yield f"{modifier}{index}", str(form)
            setattr(source, modifier, False)
        for feature, text in (
            ("scalar", register_name("s", 4, source.type.dwords)),
            ("inline", "1"),
        ):
            source.uniform = (text, 0)
            yield f"{feature}{index}", str(form)
        source.uniform = None


@cache
def survey(target, mnemonics):
    """For each mnemonic, the features of each encoding that it has."""
    plain = {
        (name, encoding): str(Form.plain(target, name, encoding))
        for name in mnemonics
        for encoding in ENCODINGS
    }
    known = assembler.accepted(target, list(plain.values()))
    lines = {key: dict(probes(target, *key)) for key, line in plain.items() if line in known}
    known = assembler.accepted(
        target, [line for probed in lines.values() for line in probed.values()]
    )
    found = {name: {} for name in mnemonics}
    for (name, encoding), probed in lines.items():
        found[name][encoding] = {feature for feature, line in probed.items() if line in known}
    return found
