"""What the tests must know about each GPU, in each size of wave.

What a family does is stated here again, so that a mistake in targets.toml shows.
"""

from dataclasses import dataclass

from harness import TARGETS


@dataclass(frozen=True)
class Target:
    name: str
    lanes: int = 64

    def __str__(self):
        return self.name if self.generation == 9 else f"{self.name}-wave{self.lanes}"

    @property
    def family(self):
        return TARGETS.chips[self.name].family

    @property
    def generation(self):
        return 9 if self.name.startswith("gfx9") else int(self.name[3:5])

    @property
    def books(self):
        """The manuals to search for an instruction, the nearest first, and whose names they use."""
        cdna, rdna3 = ("cdna", "gfx90a"), ("rdna3", "gfx1100")
        if self.generation == 9:
            return ("cdna", self.name), cdna, rdna3, ("rdna4", "gfx1201")
        return (("rdna4", "gfx1201"), rdna3) if self.generation == 12 else (rdna3, cdna)

    @property
    def mask_dwords(self):
        return self.lanes // 32

    @property
    def d16_clears(self):
        """With SRAM ECC, a load into half a register clears the other half."""
        return self.generation == 9

    @property
    def agprs(self):
        """How many accumulation registers a case may have."""
        return 16 * self.family.startswith("cdna")

    @property
    def unified_registers(self):
        """Accumulation registers follow the others, in one file."""
        return self.generation == 9 and self.family not in ("gcn5", "cdna1")

    @property
    def memory_banks(self):
        """Where a memory instruction's data may be, to choose from."""
        return "vvva" if self.unified_registers else "v"

    @property
    def architected_scratch(self):
        return self.family in ("cdna3", "cdna4") or self.generation >= 11

    @property
    def packed_ids(self):
        return self.family not in ("gcn5", "cdna1", "rdna1", "rdna2")

    @property
    def offset_reach(self):
        """A flat, global or scratch instruction's offset is smaller than this."""
        return {10: 1 << 11, 12: 1 << 23}.get(self.generation, 1 << 12)


def targets_of(gpu):
    return [Target(gpu, lanes) for lanes in TARGETS.chips[gpu].wave_sizes]
