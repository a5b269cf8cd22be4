"""Chooses how a kernel is launched, and which ids and sizes it reads. launch.h is the other end."""

import math
from dataclasses import dataclass

MOST_ITEMS = 2048  # ITEMS, in runner.h.
LARGEST_BLOCK = 1024
THREAD_ID, GROUP_ID, BLOCK_SIZE, GROUP_COUNT = 1, 1 << 3, 1 << 6, 1 << 9
# Compiled code has shortcuts for powers of two and for whole waves.
ROUND_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256, 1024)
ODD_SIZES = (*range(1, 20), 31, 33, 48, 63, 65, 96, 100, 192, 257, 1000)


@dataclass(frozen=True)
class Shape:
    block: tuple[int, ...]
    grid: tuple[int, ...]  # In work-items.

    @property
    def partial(self):
        return any(items % size for items, size in zip(self.grid, self.block, strict=True))

    def repeats_ids(self, reads):
        """Whether two work-items differ only in ids that are not read."""
        return any(
            (size > 1 and not reads & THREAD_ID << axis)
            or (items > size and not reads & GROUP_ID << axis)
            for axis, (items, size) in enumerate(zip(self.grid, self.block, strict=True))
        )


def choose_shape(chance, spans):
    """Only the ids in `spans` take more than one value."""
    sizes, partial = chance.choice((ROUND_SIZES, ODD_SIZES)), chance.random() < 0.4
    fewest, most = chance.choice((1, 65, 65)), chance.choice((600, 600, MOST_ITEMS))
    while True:
        block = [chance.choice(sizes) if spans & THREAD_ID << axis else 1 for axis in range(3)]
        groups = [chance.randint(1, 4) if spans & GROUP_ID << axis else 1 for axis in range(3)]
        if fewest <= math.prod(block) <= LARGEST_BLOCK and math.prod(block + groups) <= most:
            break
    # HIP would shrink a workgroup that is larger than the grid.
    grid = [
        size * count - (chance.randrange(size) if partial and count > 1 else 0)
        for size, count in zip(block, groups, strict=True)
    ]
    return Shape(tuple(block), tuple(grid))


def choose(chance):
    """What a kernel reads, and the shapes of its two launches."""
    axes = chance.choice((0b001, 0b001, 0b011, 0b011, 0b111, 0b111, 0b111, chance.randint(1, 7)))
    spans = axes * (THREAD_ID | GROUP_ID)
    ids = chance.choice((spans, chance.getrandbits(6)))
    sizes = chance.getrandbits(6) & chance.choice((0, chance.getrandbits(6), 0b111111))
    first = choose_shape(chance, spans)
    return ids | sizes * BLOCK_SIZE, (first, chance.choice((first, choose_shape(chance, spans))))


def members(chance):
    """Of a kernel's struct. Each line has braces, which keeps it from being cut out."""
    reads, shapes = choose(chance)
    facts = {
        "reads": reads,
        "largest": max(math.prod(shape.block) for shape in shapes),
        "partial": any(shape.partial for shape in shapes),
        "repeats": any(shape.repeats_ids(reads) for shape in shapes),
        "by_rows": chance.getrandbits(1),
    }
    numbers = ", ".join(f"{name}{{{int(value)}}}" for name, value in facts.items())
    pairs = repr([[list(shape.block), list(shape.grid)] for shape in shapes])
    lists = pairs.translate(str.maketrans("[]", "{}"))
    return f"static constexpr u32 {numbers};\nstatic constexpr Shape shapes[2]{lists};\n"
