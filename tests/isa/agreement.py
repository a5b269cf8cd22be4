"""Runs the decoder, and compares its text with LLVM's."""

import re
import struct
import subprocess

# Instructions whose operands wavejit does not decode.
ONLY_NAMED = re.compile(
    r"image_|exp(ort)? |v_interp_|(lds|ds)_(param|direct)_load|ds_bvh_|ds_ordered|ds_..._gs_reg"
)
HALF = re.compile(r"v\d+\.[lh]")
# LLVM prints an inline float by its value in a 16-bit integer source of these, or the reverse.
FLOAT_BY_VALUE = re.compile(r"v_ldexp_f16|v_cmpx?_class_f16|v_align|v_cvt_.*pk_\w+8|s_cmp_\w+_f16")


def decode(tool, machine, encodings):
    """Gives {words: (word count, text)}, without the illegal encodings."""
    text = "".join(show(words) + "\n" for words in encodings)
    command = [tool, *map(str, machine)]
    output = subprocess.check_output(command, input=text, text=True, timeout=300)
    lines = (line.split(" ", 1) for line in output.splitlines())
    return {
        words: (int(count), text)
        for words, (count, text) in zip(encodings, lines, strict=True)
        if count != "0"
    }


def show(words):
    return " ".join(f"{word:08x}" for word in words)


def _half_text(number):
    (value,) = struct.unpack("<e", int(number[0], 16).to_bytes(2, "little"))
    return "0.15915494" if number[0] == "0x3118" else str(value)


def same_text(ours, theirs):
    if ours == theirs:
        return True
    if ONLY_NAMED.match(theirs):
        return ours == theirs.split()[0]
    # With an op_sel bit that chooses nothing, LLVM falls back on a syntax without halves.
    if HALF.search(ours) and not HALF.search(theirs):
        ours, theirs = (re.sub(r"\.[lh]\b| op_sel:\S+", "", text) for text in (ours, theirs))
    theirs = theirs.replace(", vcc_lo|", "|, vcc_lo").replace(", vcc|", "|, vcc")  # LLVM's slip.
    # LLVM reads this literal as if it were the number of an inline constant, where there is one.
    if re.match(r"v_mad[am]k_f32 .*0x([89a-f][0-9a-f])\b", ours):
        ours, theirs = (re.sub(r"0x\w+", "K", text) for text in (ours, theirs))
    if FLOAT_BY_VALUE.match(theirs):
        ours, theirs = (re.sub(r"0x[0-9a-f]{4}\b", _half_text, text) for text in (ours, theirs))
    return ours == theirs


def differences(ours, theirs):
    return [
        f"{show(words)}: {text} (words: {count}), but LLVM has {theirs[words]}"
        for words, (count, text) in ours.items()
        if theirs.get(words) and not (count == len(words) and same_text(text, theirs[words]))
    ]
