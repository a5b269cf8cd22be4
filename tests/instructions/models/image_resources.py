"""Images and samplers: their descriptors, their texels, and filtering in exact fractions.

Descriptors follow ROCr's resource_*.h, linear layouts its addrlib, and filtering the equations of
Vulkan's "Image Operations", with eight bits for subtexels. Tiled images follow docs/images.md.
"""

import itertools
import math
from dataclasses import dataclass

from gmpy2 import mpfr, mpq

from .accesses import Bytes
from .buffer_formats import DATA_FORMATS, NUMBER_FORMATS, format_bits, storable, to_register
from .floats import F32, NEAREST
from .wave import MEMORY, MEMORY_BYTES

# In the order of their numbers, with their axes.
DIMS = {"1D": 1, "2D": 2, "3D": 3, "CUBE": 2, "1D_ARRAY": 1, "2D_ARRAY": 2}
# Those that buffers lack, with their numbers on gfx9, on gfx10, and later.
IMAGE_FORMATS = {
    ("8", "SRGB"): (9 << 6 | 1, 128, 64),
    ("8_8_8_8", "SRGB"): (9 << 6 | 10, 130, 66),
    ("5_6_5", "UNORM"): (16, 133, 68),
    ("1_5_5_5", "UNORM"): (17, 134, 69),
    ("5_5_5_1", "UNORM"): (18, 135, 70),
}
MODES = ("repeat", "mirror", "edge", "once edge", "half", "once half", "border", "once border")
# A face's direction, from its two coordinates.
FACES = (
    lambda s, t: (1, -t, -s),
    lambda s, t: (-1, -t, s),
    lambda s, t: (s, 1, t),
    lambda s, t: (s, -1, -t),
    lambda s, t: (s, -t, 1),
    lambda s, t: (-s, -t, -1),
)


def widths_of(name):
    return [int(width) for width in reversed(name.split("_"))]


def formats_of(target):
    """The bits of each, by name and kind."""
    found = {key: bits[min(target.generation - 9, 2)] for key, bits in IMAGE_FORMATS.items()}
    for (number, kind), bits in format_bits(target).items():
        name = DATA_FORMATS[number]
        widths = widths_of(name)
        has_floats = widths[0] >= 16 or 11 in widths
        fits = has_floats if kind == "FLOAT" else "INT" in kind or widths[0] < 32
        if fits and sum(widths) != 96:
            found[name, kind] = (
                NUMBER_FORMATS[kind] << 6 | number if target.generation == 9 else bits
            )
    return found


def packed(*fields):
    return sum(value << 32 * word + bit for word, bit, value in fields)


def clamp(value, low, high):
    return max(low, min(value, high))


def round_up(value, unit):
    return -(-value // unit) * unit


def nearest_f32(value):
    return F32.round(mpfr(value, 256), NEAREST)


@dataclass
class Image:
    target: object
    dim: str
    format: tuple
    size: tuple  # The third counts slices or layers.
    selects: tuple = (4, 5, 6, 7)
    levels: int = 1
    shown: range = range(1)  # Of those levels.
    first_layer: int = 0
    is_tiled: bool = False
    pitch: int = 0  # In texels.
    base: int = MEMORY

    @classmethod
    def random(cls, target, rng, formats, levels):
        while True:
            dim, width = rng.choice(list(DIMS)), rng.randint(1, 9 if rng.random() < 0.8 else 70)
            height = width if dim == "CUBE" else rng.randint(1, 6) if DIMS[dim] > 1 else 1
            depth = {"1D": 1, "2D": 1, "CUBE": rng.choice((6, 12))}.get(dim, rng.randint(1, 4))
            image = cls(target, dim, rng.choice(formats), (width, height, depth))
            image.levels, image.is_tiled = rng.randint(1, levels), rng.random() < 0.5
            first = rng.randrange(image.levels) * (rng.random() < 0.3)
            image.shown = range(first, image.levels - (first == 0 and rng.random() < 0.2))
            image.first_layer = rng.randrange(depth) if "ARRAY" in dim else 0
            channels = range(4, 4 + len(image.widths))
            image.selects = (*channels, 0, 0, 1)[:4] if len(channels) < 3 else (*channels, 1)[:4]
            if rng.random() < 0.5:
                image.selects = tuple(rng.choices((0, 1, *channels, *channels), k=4))
            if dim == "2D" and image.levels == 1 and rng.random() < 0.5:
                image.pitch = (round_up(width * image.bytes, 256) + 256) // image.bytes
            if image.shown and image.layout()[-1] * depth <= MEMORY_BYTES:
                return image

    @property
    def widths(self):
        return widths_of(self.format[0])

    @property
    def bytes(self):
        return sum(self.widths) // 8

    @property
    def one(self):
        return 1 if "INT" in self.format[1] else F32.encode(1.0)

    @property
    def bits(self):
        generation, form = self.target.generation, formats_of(self.target)[self.format]
        width, height, depth, greatest = (count - 1 for count in (*self.size, self.levels))
        first, last, layer = self.shown[0], self.shown[-1], self.first_layer
        fields = [(0, 0, self.base >> 8), (2, 14, height), (3, 20, 2 * self.is_tiled)]
        fields += [(3, 3 * index, select) for index, select in enumerate(self.selects)]
        fields += [(3, 28, 8 + list(DIMS).index(self.dim))]
        if generation < 12:
            fields += [(1, 20, form), (3, 12, first), (3, 16, last)]
        if generation == 9:
            pitch = self.pitch or round_up(self.size[0], 256 // self.bytes)
            fields += [(2, 0, width), (4, 0, depth), (4, 13, pitch - 1), (5, 0, layer)]
            return packed(*fields, (5, 28, greatest))
        fields += [(1, 30, width), (4, 0, self.pitch - 1 if self.pitch else depth), (4, 16, layer)]
        if generation < 12:
            return packed(*fields, (5, 4, greatest) if generation == 10 else (1, 16, greatest))
        return packed(*fields, (1, 12, greatest), (1, 17, form), (1, 25, first), (3, 15, last))

    def extent(self, level):
        """Of a level that is shown, or None."""
        if level >= len(self.shown):
            return None
        halved = [max(size >> self.shown[level], 1) for size in self.size]
        return halved if self.dim == "3D" else [*halved[:2], self.size[2] - self.first_layer]

    def layout(self):
        """For each level its offset, row and slice in bytes; then the size of a layer."""
        places, end, generation = {}, 0, self.target.generation
        for level in range(self.levels)[:: 1 if self.is_tiled or generation == 9 else -1]:
            if self.is_tiled:
                width, height, depth = (max(size >> level, 1) for size in self.size)
                row = width * self.bytes
                places[level] = (end, row, row * height if self.dim == "3D" else None)
                end += row * height * (depth if self.dim == "3D" else 1)
                continue
            width, height = (math.ceil(size / 2**level) for size in self.size[:2])
            used = (self.pitch or (self.size[0] if generation == 9 else width)) * self.bytes
            places[level] = (end, round_up(used, 128 if generation == 12 else 256), None)
            end += round_up(used, 256) * height
        return [*(places[level] for level in range(self.levels)), end]

    def locate(self, level, texel):
        """None outside the image."""
        extent = self.extent(level)
        if not extent or not all(0 <= at < size for at, size in zip(texel, extent, strict=True)):
            return None
        layout, (x, y, z) = self.layout(), texel
        offset, row, slice_bytes = layout[self.shown[level]]
        offset += (z + self.first_layer) * (slice_bytes or layout[-1]) + y * row + x * self.bytes
        return Bytes.span("memory", self.base - MEMORY + offset, self.bytes)

    def fill_with_numbers(self, wave, rng):
        """Noise would give infinities and NaNs."""
        if self.format[1] != "FLOAT":
            return
        starts = list(itertools.accumulate(self.widths, initial=0))
        texels = []
        for _ in range(37):
            channels = [
                F32.encode(rng.uniform(-99, 99))
                if width == 32
                else storable(rng, width, "FLOAT", F32)[1]
                for width in self.widths
            ]
            bits = sum(bits << start for bits, start in zip(channels, starts, strict=False))
            texels.append(bits.to_bytes(self.bytes, "little"))
        wave.memory[:] = b"".join(rng.choices(texels, k=MEMORY_BYTES // self.bytes))

    def components(self, bits):
        channels, kind = [], self.format[1]
        for index, width in enumerate(self.widths):
            channel, bits = bits & (1 << width) - 1, bits >> width
            if kind == "SRGB" and index < 3:
                coded = channel / 255
                linear = coded / 12.92 if coded <= 0.04045 else ((coded + 0.055) / 1.055) ** 2.4
                channels.append(nearest_f32(linear))
            else:
                channels.append(to_register(channel, width, kind.replace("SRGB", "UNORM"), F32))
        return [(0, self.one, 0, 0, *channels)[select] for select in self.selects]


@dataclass
class Sampler:
    modes: tuple = ("edge",) * 3
    is_normalised: bool = True
    magnify: int = 0  # 1 is linear.
    minify: int = 0
    level_filter: int = 0  # None, point or linear.
    border: int = 0  # Transparent black, opaque black or opaque white.
    is_seamless: bool = True
    least: int = 0  # These three count 256ths of a level.
    greatest: int = 4095
    bias: int = 0

    @classmethod
    def random(cls, rng):
        sampler = cls(tuple(rng.choices(MODES, k=3)), rng.random() < 0.7)
        sampler.magnify = sampler.minify = int(rng.random() < 0.7)
        sampler.minify ^= rng.random() < 0.2
        sampler.level_filter, sampler.border = rng.choice((0, 1, 2, 2)), rng.randrange(3)
        sampler.is_seamless = rng.random() < 0.7
        if rng.random() < 0.3:
            sampler.least, sampler.greatest = sorted(rng.choices(range(700), k=2))
            sampler.bias = rng.randint(-300, 300)
        return sampler

    def bits(self, target):
        return packed(
            *((0, 3 * axis, MODES.index(mode)) for axis, mode in enumerate(self.modes)),
            *((0, 15, not self.is_normalised), (0, 28, not self.is_seamless), (1, 0, self.least)),
            *((1, 13 if target.generation == 12 else 12, self.greatest), (2, 0, self.bias % 2**14)),
            *((2, 20, self.magnify), (2, 22, self.minify), (2, 26, self.level_filter)),
            (3, 30, self.border),
        )


def wrap(mode, texel, size):
    def mirror(n):
        return n if n >= 0 else -(1 + n)

    if mode == "repeat":
        return texel % size
    if mode == "mirror":
        return size - 1 - mirror(texel % (2 * size) - size)
    texel = mirror(texel) if "once" in mode else texel
    return clamp(texel, 0, size - 1) if "edge" in mode else texel


def taps(mode, place, size, is_linear):
    """The texels of one axis, with their weights."""
    place = mpq(round(place * 256), 256)
    if "half" in mode:
        place = clamp(place, -size if "once" in mode else 0, size - mpq(not is_linear, 256))
    first = math.floor(place - mpq(is_linear, 2))
    share = place - mpq(1, 2) - first
    both = [(first, 1 - share), (first + 1, share)] if is_linear else [(first, 1)]
    return [(int(wrap(mode, texel, size)), weight) for texel, weight in both]


def on_cube(texel, size):
    """The texel that the direction of this one's centre meets."""
    x, y, z = texel
    y = y if 0 <= x < size else clamp(y, 0, size - 1)
    direction = FACES[z % 6](mpq(2 * x + 1, size) - 1, mpq(2 * y + 1, size) - 1)
    axis = max(range(3), key=lambda axis: abs(direction[axis]))
    face = 2 * axis + (direction[axis] < 0)
    place = []
    for unit in ((1, 0), (0, 1)):
        steps = zip(FACES[face](*unit), FACES[face](0, 0), direction, strict=True)
        along = sum((moved - centre) * part for moved, centre, part in steps)
        place.append(math.floor((along / abs(direction[axis]) + 1) / 2 * size))
    return (*place, z - z % 6 + face)


@dataclass
class Lookup:
    """One lane's sample. Its point has the layer last."""

    image: Image
    sampler: Sampler
    wave: object
    point: list
    offsets: tuple

    def footprint(self, level, is_linear):
        """Each texel's components and weight, with x running slowest."""
        image, sampler, axes = self.image, self.sampler, []
        extent, is_cube = image.extent(level), image.dim == "CUBE"
        crosses = is_cube and sampler.is_seamless
        for axis in range(DIMS[image.dim]):
            scale = extent[axis] if sampler.is_normalised else 1
            place = (self.point[axis] - is_cube) * scale + self.offsets[axis]
            mode = "half" if crosses else sampler.modes[axis]
            axes.append(taps(mode, place, extent[axis], is_linear))
        layer = max(round(self.point[-1]), 0) if is_cube or "ARRAY" in image.dim else 0
        if is_cube:
            layer = min(layer // 8, extent[2] // 6 - 1) * 6 + min(layer % 8, 5)
        axes += [[(0, 1)], [(int(min(layer, extent[2] - 1)), 1)]][len(axes) - 1 :]
        for corner in itertools.product(*axes):
            texel, weights = zip(*corner, strict=True)
            location = image.locate(level, on_cube(texel, extent[0]) if crosses else texel)
            yield self.colour(location), math.prod(weights)

    def colour(self, location):
        found = self.image.components(location.read(self.wave) if location else 0)
        border = ((0, 0, 0, 0), (0, 0, 0, 1), (1, 1, 1, 1))[self.sampler.border]
        return [
            value if location or select < 4 else edge * self.image.one
            for value, select, edge in zip(found, self.image.selects, border, strict=True)
        ]

    def levels(self, detail, may_blend):
        last = len(self.image.shown) - 1 if self.sampler.level_filter else 0
        level = clamp(detail, 0, last)
        if not may_blend or self.sampler.level_filter != 2:
            return [(math.floor(level + mpq(1, 2)), 1)]
        first = math.floor(level)
        return [(first, 1 - (level - first)), (min(first + 1, last), level - first)]

    def gather(self, detail, component):
        ((level, _),) = self.levels(detail, may_blend=False)
        corners = [colour[component] for colour, _ in self.footprint(level, True)]
        return [corners[index] for index in (1, 3, 2, 0)]

    def sample(self, detail):
        may_blend = "INT" not in self.image.format[1]
        is_linear = may_blend and (self.sampler.minify if detail > 0 else self.sampler.magnify)
        terms = [
            (colour, weight * share)
            for level, share in self.levels(detail, may_blend)
            for colour, weight in self.footprint(level, int(is_linear))
        ]
        if not may_blend:
            return terms[0][0]
        return [
            nearest_f32(sum(mpq(F32.decode(colour[i])) * weight for colour, weight in terms))
            for i in range(4)
        ]
