"""Where matrix instructions with one block keep their elements.

A layout names the bits of a depth or a row that number the group of lanes, the lowest first. The
other bits, in order, number the item in the lane. The facts are those of AMD's matrix instruction
calculator and, for gfx950, of Composable Kernel.
"""

# By (lanes, element width, depth). A sparse A counts its depths before it is expanded.
GFX12_DENSE = {
    (32, 16, 16): (2,),
    (32, 8, 16): (3,),
    (32, 4, 16): (3,),
    (32, 4, 32): (4,),
    (64, 16, 16): (2, 3),
    (64, 8, 16): (3, 2),
    (64, 4, 16): (3,),
    (64, 4, 32): (4, 3),
}
GFX12_SPARSE_B = {
    (32, 16, 32): (3,),
    (32, 8, 32): (4,),
    (32, 4, 32): (4,),
    (32, 4, 64): (5,),
    (64, 16, 32): (3, 4),
    (64, 8, 32): (4, 3),
    (64, 4, 32): (4, 3),
    (64, 4, 64): (5, 4),
}
# By (generation, lanes, size).
SUMS = {
    (9, 64, 16): (2, 3),
    (9, 64, 32): (2,),
    (11, 32, 16): (0,),
    (11, 64, 16): (0, 1),
    (12, 32, 16): (3,),
    (12, 64, 16): (3, 2),
}


def of_input(target, size, depth, width, sparse_b=False):
    if target.generation == 11:
        return ()
    if target.generation == 12:
        return (GFX12_SPARSE_B if sparse_b else GFX12_DENSE)[target.lanes, width, depth]
    # The top bits, except that eight registers hold two halves of the depth.
    top = depth.bit_length() - 1 - (depth * width * size == 8 * 32 * 64)
    return tuple(range(top - (2 if size == 16 else 1), top))


def place(layout, size, index, k):
    """The lane and the item of row or column `index` at depth `k`."""
    group = sum((k >> bit & 1) << position for position, bit in enumerate(layout))
    others = [k >> bit & 1 for bit in range(8) if bit not in layout]
    return group * size + index, sum(bit << position for position, bit in enumerate(others))
