"""Adds products as MMA-Sim's model of an instruction does: with_mmasim.py FAMILY MNEMONIC FILE.

The file's JSON lists sums, each as its pairs of factors and the bits of its addend. The results'
bits are printed.
"""

import json
import re
import sys
from pathlib import Path

import torch

torch.float8_e8m0fnu = None  # Debian's PyTorch lacks it, and only NVIDIA's models use it.

from mmasim.amd import MFMA, isa_mfma  # noqa: E402


def spelling(name):
    """CDNA3 renamed its instructions, and still takes the old names."""
    return re.sub(r"_\d+b_|_", "", name.removesuffix("_1k") if family == "CDNA3" else name)


family, mnemonic = sys.argv[1].upper(), sys.argv[2].removeprefix("v_mfma_")
(suffix,) = (
    name for name in isa_mfma.arch_mfma_suffix[family] if spelling(name) == spelling(mnemonic)
)
model = MFMA(family, suffix)
pairs, addends = zip(*json.loads(Path(sys.argv[3]).read_text()), strict=True)
a, b = torch.tensor(pairs, dtype=torch.float32).unbind(-1)
c = torch.tensor(addends).to(torch.int32).view(torch.float32)
sums = model.dpa(a.to(model.a_type), b.to(model.b_type), c)
print(json.dumps(sums.view(torch.int32).tolist()))
