"""Runs a whole kernel, given as assembly, on one block of memory."""

from array import array

from instructions.models.wave import MEMORY

from . import assembler, dialect, machine, nans
from .machine import Launch, Region


def launch(target, text, dwords, **settings):
    """s[0:1] points at zeroed memory, unless other user registers are asked for."""
    (code,) = assembler.assemble(target, [dialect.for_lanes(target, text) + "\ns_endpgm"])
    settings = dict.fromkeys(("grid", "workgroup"), (target.lanes, 1, 1)) | settings
    regions = [Region(MEMORY, bytes(4 * dwords))]
    return Launch(code, regions, arguments=MEMORY, floats=nans.types_in(text), **settings)


def words(outcome):
    assert outcome.status == "done", outcome
    return array("I", outcome.memory[MEMORY]).tolist()


def run(target, text, dwords, **settings):
    return words(*machine.run(target, [launch(target, text, dwords, **settings)]))
