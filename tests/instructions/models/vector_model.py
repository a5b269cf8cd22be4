"""What a vector ALU instruction does: operand selection and modifiers, around the pseudocode."""

from functools import partial

from . import errata, floats, manual
from .floats import DX10_CLAMP, F32, IEEE, Float, constant, unit
from .primitives import insert, signed
from .wave import DWORD, LANES, MODE, VCC

# SDWA's parts of a register: first bit and width.
SELECTS = {
    **{f"BYTE_{index}": (8 * index, 8) for index in range(4)},
    "WORD_0": (0, 16),
    "WORD_1": (16, 16),
    "DWORD": (0, 32),
}


def in_row(lane, column):
    return lane & ~15 | column if 0 <= column < 16 else None


# The lane that DPP reads, or None when there is none.
DPP_LANES = {
    "quad_perm": lambda lane, order: lane & ~3 | order[lane & 3],
    "row_shl": lambda lane, count: in_row(lane, lane % 16 + count),
    "row_shr": lambda lane, count: in_row(lane, lane % 16 - count),
    "row_ror": lambda lane, count: in_row(lane, (lane - count) % 16),
    "wave_shl": lambda lane, _: lane + 1 if lane < LANES - 1 else None,
    "wave_shr": lambda lane, _: lane - 1 if lane else None,
    "wave_rol": lambda lane, _: (lane + 1) % LANES,
    "wave_ror": lambda lane, _: (lane - 1) % LANES,
    "row_mirror": lambda lane, _: lane ^ 15,
    "row_half_mirror": lambda lane, _: lane ^ 7,
    "row_bcast": lambda lane, last: (lane & ~last) - 1 if lane > last else None,
    "row_newbcast": in_row,
    "row_share": in_row,
    "row_xmask": lambda lane, bits: lane ^ bits,
    "dpp8": lambda lane, order: lane & ~7 | order[lane & 7],
}


def first_source_lanes(form, wave):
    """For each lane that runs, the lane that its first source comes from, or None for zero."""
    active = wave.active
    control = next((name for name in form.modifiers if name in DPP_LANES), None)
    if control is None:
        return {lane: lane for lane in active}
    rows, banks = form.modifiers.get("row_mask", 15), form.modifiers.get("bank_mask", 15)
    lanes = {}
    for lane in active:
        source = DPP_LANES[control](lane, form.modifiers[control])
        if rows >> lane // 16 & 1 and banks >> lane // 4 % 4 & 1:
            if source in active or ("fi" in form.modifiers and source is not None):
                lanes[lane] = source
            elif "bound_ctrl" in form.modifiers or control == "dpp8":
                lanes[lane] = None
    return lanes


class Model:
    def __init__(self, form, wave, vop3_only=False):
        target = form.target
        self.form, self.wave = form, wave
        self.meaning = manual.meaning(target, form.mnemonic)
        self.mode = errata.effective_mode(target, form.mnemonic, wave.s[MODE])
        self.packed = (
            form.mnemonic.startswith(("v_pk_", "v_dot2_f32", "v_dot2_i", "v_dot2_u"))
            and form.mnemonic != "v_pk_mov_b32"
        )
        self.mixed = "_mix" in form.mnemonic
        self.keeps_other_half = errata.keeps_other_half(target, form.mnemonic, vop3_only)
        self.shift = 0
        if "mixhi" in form.mnemonic or self.flag("op_sel", len(form.sources)):
            self.shift = 16
        if "dst_sel" in form.modifiers:
            self.shift = SELECTS[form.modifiers["dst_sel"]][0]
        own = form.mnemonic == "v_pk_mov_b32" or self.mixed
        self.inputs = {
            "WAVE_MODE_IEEE": self.mode & IEEE,
            "SIMM16": form.literal,
            "SIMM32": form.literal,
            "VCC": 0 if "div_scale" in form.mnemonic else wave.mask(form.mask_in or VCC),
            "NEG": self.flags("neg_lo"),
            "OPSEL": self.flags("op_sel") if own else 0,
            "OPSEL_HI": self.flags("op_sel_hi"),
        }

    def flags(self, name):
        return sum(self.flag(name, index) << index for index in range(3))

    def flag(self, name, index, default=0):
        flags = self.form.modifiers.get(name, ())
        return flags[index] if index < len(flags) else default

    def halves(self, index, operand, bits):
        mask, top = (1 << operand.width) - 1, operand.width - 1
        low = bits >> operand.width * self.flag("op_sel", index) & mask
        high = bits >> operand.width * self.flag("op_sel_hi", index, 1) & mask
        if operand.kind in ("f", "bf"):
            low ^= self.flag("neg_lo", index) << top
            high ^= self.flag("neg_hi", index) << top
        return low | high << operand.width

    def fetch(self, index, lane):
        source = self.form.sources[index]
        operand = source.type
        bits = 0 if lane is None else self.wave.get(source.register, lane, operand.dwords)
        if source.uniform:
            bits = source.uniform[1]
        if not self.form.modifiers and not (source.neg or source.abs):
            return bits
        sign = 1 << operand.width - 1
        if self.packed and operand.count == 2:
            return self.halves(index, operand, bits)
        if index == 2 and self.form.mnemonic.startswith(("v_dot2_f32", "v_dot4_f32")):
            return bits & ~(sign * self.flag("neg_hi", 2)) ^ sign * self.flag("neg_lo", 2)
        if operand.count == 2:
            sign |= sign << operand.width
        if self.mixed:
            sign = 1 << (
                15 if self.flag("op_sel_hi", index) and not self.flag("op_sel", index) else 31
            )
        elif operand.bits == 16 and self.flag("op_sel", index):
            bits >>= 16
        elif f"src{index}_sel" in self.form.modifiers:
            low, width = SELECTS[self.form.modifiers[f"src{index}_sel"]]
            bits = bits >> low & (1 << width) - 1
            bits = signed(bits, width) & DWORD if source.sext else bits
        return bits & ~(sign * source.abs) ^ sign * source.neg

    def finish_float(self, fmt, bits):
        """Flushing, then the output modifier, then the clamp."""
        modifiers = self.form.modifiers
        factor = modifiers.get("mul", 1) / modifiers.get("div", 1)
        ignored = self.mode & IEEE or self.wave.s[MODE] >> fmt.mode_shift & 0x20
        scales = factor != 1 and (self.form.target.generation == 12 or not ignored)
        x = Float(fmt, fmt.flush(bits) if unit.flushes_outputs(fmt) or scales else bits)
        if scales:
            x *= constant(fmt, factor)
            x = Float(fmt, fmt.flush(x.bits))
            x = abs(x) if x.value == 0 else x
        if "clamp" in modifiers and not errata.ignores_clamp(self.form.target, self.form.mnemonic):
            if x.nan:
                return 0 if self.mode & DX10_CLAMP else x.bits
            if x.bits == fmt.sign:
                return unit.either(0, x.bits)
            return fmt.encode(max(0.0, min(x.value, 1.0)))
        return x.bits

    def place(self, old, bits):
        """The destination register, given the result."""
        modifiers = self.form.modifiers
        if "dst_sel" in modifiers:
            low, width = SELECTS[modifiers["dst_sel"]]
            if modifiers["dst_unused"] == "UNUSED_SEXT":
                return signed(bits, width) << low & DWORD
            return insert(
                old if modifiers["dst_unused"] == "UNUSED_PRESERVE" else 0, low, width, bits
            )
        if self.form.result.bits != 16:
            return bits
        return insert(old if self.keeps_other_half or self.shift else 0, self.shift, 16, bits)

    def evaluate(self, lane, first_lane, second=False):
        """One lane's destination and mask bit."""
        form, result = self.form, self.form.result
        unit.reset(self.mode, "clamp" in form.modifiers, second)
        sources = [
            self.fetch(index, lane if index else first_lane) for index in range(len(form.sources))
        ]
        old = self.wave.get(form.destination, lane, result.dwords) if result else 0
        inputs = dict(
            zip(("S0", "S1", "S2"), sources, strict=False),
            S=sources,
            D0=old >> self.shift * form.names_halves,
            laneId=lane,
            **self.inputs,
        )
        outputs = self.meaning(inputs)
        if not result:
            written = next(outputs[name] for name in ("D0", "EXEC", "SCC") if name in outputs)
            return None, written >> lane & 1
        bits = outputs["D0"] & (1 << result.bits) - 1
        for low in range(0, result.bits, result.width) if result.fmt else ():
            bits = insert(
                bits,
                low,
                result.width,
                self.finish_float(result.fmt, bits >> low & result.fmt.mask),
            )
        return self.place(old, bits), outputs.get("D1", outputs.get("VCC", 0) >> lane) & 1

    def accepts(self, first, second, interval, actual):
        result = self.form.result
        if result.kind == "bf" and Float(F32, first >> self.shift << 16 & DWORD).nan:
            payload = 0x803F << self.shift
            return actual & ~payload == first & ~payload
        for low in range(self.shift, self.shift + result.bits, result.width) if result.fmt else ():
            parts = [bits >> low & result.fmt.mask for bits in (actual, first, second)]
            if not floats.agrees(result.fmt, *parts, interval):
                return False
            first, second = (insert(bits, low, result.width, parts[0]) for bits in (first, second))
        return actual in (first, second)

    def run(self):
        """The wave after the instruction."""
        form, after, mask = self.form, self.wave.copy(), 0
        for lane, first_lane in first_source_lanes(form, self.wave).items():
            first, bit = self.evaluate(lane, first_lane)
            mask |= bit << lane
            if form.result:
                second = (
                    self.evaluate(lane, first_lane, second=True)[0] if unit.undecided else first
                )
                after.set(form.destination, lane, first, form.result.dwords)
                accepts = partial(self.accepts, first, second, unit.interval)
                after.tolerances.append(("v", form.destination, form.result.dwords, lane, accepts))
        if form.mask_out is not None:
            after.set_mask(form.mask_out, mask)
        if form.mnemonic.startswith("v_cmpx"):
            after.exec = mask
        return after
