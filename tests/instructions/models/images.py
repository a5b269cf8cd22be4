"""Image instructions. The order and packing of an address are those of LLVM's intrinsics."""

import math
import re
from dataclasses import dataclass, replace

from gmpy2 import mpfr, mpq

from .accesses import Access
from .buffer_formats import storable
from .floats import F16, F32, NEAREST
from .image_resources import DIMS, Image, Lookup, Sampler, clamp, formats_of
from .wave import DWORD, Case, Wave, register_name

PATTERN = (
    r"image_((load|store)(_mip)?|get_resinfo|atomic_.*"
    r"|(sample|gather4)(_lz?|_b|_d)?(_cl)?(_o)?(_g16)?)"
)
DATA, DESCRIPTOR, SAMPLER = 16, 8, 20
FLOAT_ATOMICS = {"add_flt": "fadd", "pk_add_f16": "fpk_add", "pk_add_bf16": "fpk_add_bf16"}


@dataclass
class Form:
    """An instruction, with the wave and the image that it works on."""

    target: object
    mnemonic: str
    wave: Wave
    image: Image
    dmask: int
    a16: bool = False
    d16: bool = False

    def has(self, part):
        return part in self.mnemonic.split("_")

    @property
    def components(self):
        return [index for index in range(4) if self.dmask >> index & 1]

    @property
    def has_layer(self):
        return self.image.dim == "CUBE" or "ARRAY" in self.image.dim

    def place_address(self, rng, dwords_by_lane):
        """Gives its text. From gfx10 on, its first registers may lie anywhere."""
        count, generation = len(dwords_by_lane[0]), self.target.generation
        free = (
            {9: 1, 10: 12, 11: 5, 12: 4}[generation]
            if generation == 12 or rng.random() < 0.6
            else 1
        )
        apart = min(free, count) - 1
        first = DATA - (count - apart) if apart else 0
        registers = [*rng.sample(range(first), apart), *range(first, first + count - apart)]
        for lane, dwords in enumerate(dwords_by_lane):
            for register, dword in zip(registers, dwords, strict=True):
                self.wave.set(register, lane, dword)
        texts = [
            *(f"v{each}" for each in registers[:apart]),
            register_name("v", first, count - apart),
        ]
        return f"[{', '.join(texts)}]" if apart else texts[0]

    def text(self, data, address, extra=""):
        self.wave.set_scalar(DESCRIPTOR, self.image.bits, 8)
        sampler = f", s[{SAMPLER}:{SAMPLER + 3}]" * (self.has("sample") or self.has("gather4"))
        flags = [extra, "a16" * self.a16, "d16" * self.d16]
        if self.target.generation > 9:
            flags.insert(0, f"dim:{self.image.dim}")
        else:
            flags.insert(2, "da" * self.has_layer)
        return (
            f"{self.mnemonic} {data}, {address}, s[{DESCRIPTOR}:{DESCRIPTOR + 7}]{sampler} "
            f"dmask:{self.dmask} {' '.join(flags)} ; {self.image}"
        )

    def reading(self, rng, address, results):
        """The case in which each active lane gets these values, or any for None."""
        count = 4 if self.has("gather4") else len(self.components)
        dwords = (count + 1) // 2 if self.d16 else count
        bank = rng.choice(self.target.memory_banks)
        first = 0 if bank == "a" else rng.choice((0, DATA))
        text = self.text(register_name(bank, first, dwords), address)
        after, width = self.wave.copy(), 16 if self.d16 else 32
        for lane, values in results.items():
            if values is None:
                after.tolerances.append((bank, first, dwords, lane, lambda _: True))
                continue
            bits = sum(self.narrowed(value) << width * i for i, value in enumerate(values))
            if not self.target.d16_clears:
                bits |= self.wave.get(first, lane, dwords) >> width * count << width * count
            after.set(first, lane, bits, dwords, bank)
            if "INT" not in self.image.format[1] and not self.has("resinfo"):
                accepts = accepts_either_zero(width, after.get(first, lane, dwords, bank))
                after.tolerances.append((bank, first, dwords, lane, accepts))
        return Case(text, self.wave, after)

    def narrowed(self, value):
        if not self.d16 or "INT" in self.image.format[1]:
            return value & (0xFFFF if self.d16 else DWORD)
        return F16.round(mpfr(F32.decode(value), 64), NEAREST)


def accepts_either_zero(width, wanted):
    def parts(bits):
        each = (bits >> low & (1 << width) - 1 for low in range(0, 128, width))
        return [part if part != 1 << width - 1 else 0 for part in each]

    return lambda actual: parts(actual) == parts(wanted)


def dwords_of(values, is_short):
    if not is_short:
        return [value & DWORD for value in values]
    halves = [value & 0xFFFF for value in (*values, 0x7E57)]
    return [low | high << 16 for low, high in zip(halves[::2], halves[1::2], strict=False)]


def whole_texels(form, rng, is_distinct):
    """The text of the address, and each lane's place in memory or None. A few are outside."""
    image, addresses, locations, taken = form.image, [], [], set()
    while len(addresses) < form.target.lanes:
        level = rng.randint(0, len(image.shown)) if form.has("mip") else 0
        extent = image.extent(level) or image.size
        texel = [rng.randint(-(rng.random() < 0.1), size - (rng.random() < 0.9)) for size in extent]
        used = [0, 1][: DIMS[image.dim]] + [2] * (form.has_layer or image.dim == "3D")
        texel = [texel[axis] * (axis in used) for axis in range(3)]
        if is_distinct and (level, *texel) in taken:
            texel[0] += 100
        taken.add((level, *texel))
        values = [texel[axis] for axis in used] + [level] * form.has("mip")
        addresses.append(dwords_of(values, form.a16))
        locations.append(image.locate(level, texel))
    return form.place_address(rng, addresses), locations


def load(form, rng):
    address, locations = whole_texels(form, rng, is_distinct=False)
    results = {}
    for lane in form.wave.active:
        found = form.image.components(locations[lane].read(form.wave) if locations[lane] else 0)
        results[lane] = [found[index] for index in form.components]
    return form.reading(rng, address, results)


def store(form, rng):
    image, fmt, kind = form.image, F16 if form.d16 else F32, form.image.format[1]
    channels = [select - 4 if select >= 4 else None for select in image.selects]
    # On gfx12 the first component stands for the missing ones, so it must suit any channel.
    if form.target.generation == 12 and len(set(image.widths)) > 1:
        form.dmask = 15
    address, locations = whole_texels(form, rng, is_distinct=True)
    dwords, texels = (len(form.components) * fmt.width + 31) // 32, {}
    for lane in form.wave.active:
        given = {
            index: storable(rng, image.widths[channels[index] or 0], kind, fmt)
            for index in form.components
        }
        data = sum(value << fmt.width * i for i, (value, _) in enumerate(given.values()))
        form.wave.set(DATA, lane, data, dwords)
        missing = given[form.components[0]] if form.target.generation == 12 else (0, 0)
        texels[lane] = sum(
            given.get(channels.index(channel), missing)[1] << sum(image.widths[:channel])
            for channel in set(channels) - {None}
        )
    text = form.text(register_name("v", DATA, dwords), address)
    after = form.wave.copy()
    for lane, bits in texels.items():
        if locations[lane]:
            locations[lane].write(after, bits)
    return Case(text, form.wave, after)


def update(form, rng):
    name = form.mnemonic.removeprefix("image_atomic_")
    access, wave = Access(FLOAT_ATOMICS.get(name, name), form.image.bytes), form.wave
    form.dmask, returns = (1 << access.data_dwords) - 1, rng.random() < 0.6
    address, locations = whole_texels(form, rng, is_distinct=True)
    for lane in wave.active:
        old = access.sample(rng)
        wave.set(DATA, lane, access.operands(rng, old), 2 * access.dwords)
        if locations[lane]:
            locations[lane].write(wave, old)
    text = form.text(register_name("v", DATA, access.data_dwords), address, "glc" * returns)
    after = wave.copy()
    for lane in wave.active:
        old = locations[lane].read(wave) if locations[lane] else 0
        if locations[lane]:
            locations[lane].write(after, access.stored(old, wave.get(DATA, lane, 4)))
        if returns:
            after.set(DATA, lane, old, access.dwords)
    return Case(text, wave, after)


def measure(form, rng):
    image = form.image
    levels = rng.choices(range(len(image.shown)), k=form.target.lanes)
    address = form.place_address(rng, [dwords_of([level], form.a16) for level in levels])
    results = {}
    for lane in form.wave.active:
        width, height, depth = image.extent(levels[lane])
        found = (width, *((depth, 1) if image.dim == "1D_ARRAY" else (height, depth)))
        results[lane] = [(*found, len(image.shown))[index] for index in form.components]
    return form.reading(rng, address, results)


def reals(numbers, is_short):
    """Their dwords, and the numbers that those hold."""
    fmt = F16 if is_short else F32
    bits = [fmt.round(mpfr(number), NEAREST) for number in numbers]
    return dwords_of(bits, is_short), [mpq(fmt.decode(each)) for each in bits]


def random_point(form, sampler, rng):
    """It has few bits, so that its product with a size is exact."""
    image, point = form.image, []
    for size in image.extent(0)[: DIMS[image.dim]]:
        place = rng.uniform(*((1, 2) if image.dim == "CUBE" else rng.choice(((0, 1), (-2.2, 3.2)))))
        point.append(round(place * (1 if sampler.is_normalised else size) * 1024) / 1024)
    return point + [rng.uniform(-1, image.size[2] + 3)] * form.has_layer


def random_request(form, sampler, rng):
    """The dwords of one lane's address, and what they hold."""
    axes, dwords = DIMS[form.image.dim], []
    request = {"offsets": (0, 0, 0), "bias": 0, "gradients": []}
    if form.has("o"):
        request["offsets"] = rng.choices(range(-32, 32) if rng.random() < 0.3 else (-1, 0, 1), k=3)
        dwords.append(sum(offset % 64 << 8 * i for i, offset in enumerate(request["offsets"])))
    if form.has("b"):
        more, (request["bias"],) = reals([rng.randint(-32, 32) / 16], form.a16)
        dwords += more
    for _ in range(2 * form.has("d")):
        is_short = form.has("g16") or (form.a16 and form.target.generation == 9)
        more, gradient = reals([rng.uniform(-1, 1) for _ in range(axes)], is_short)
        dwords += more
        request["gradients"].append(gradient)
    point = random_point(form, sampler, rng)
    more, values = reals(point + [rng.uniform(-1, 3)] * (form.has("l") or form.has("cl")), form.a16)
    return dwords + more, request | {"point": values[: len(point)], "last": values[-1]}


def level_of_detail(form, sampler, requests, lane):
    """None if rounding might decide it."""
    request, first, axes = requests[lane], lane & ~3, DIMS[form.image.dim]
    gradients = request["gradients"] or [
        [b - a for a, b in zip(requests[first]["point"], requests[other]["point"], strict=True)]
        for other in (first + 1, first + 2)
        if {first, other} <= set(form.wave.active)
    ]
    scales = form.image.extent(0) if sampler.is_normalised else (1, 1, 1)
    lengths = [math.hypot(*(each[i] * scales[i] for i in range(axes))) for each in gradients]
    level = math.log2(max([*lengths, 1e-30])) + request["bias"]
    if form.has("l") or form.has("lz"):
        level = request["last"] * form.has("l")
    elif abs(level * 256 % 1 - 0.5) < 0.002:
        return None
    least = sampler.least
    if form.has("cl"):
        least = clamp(round(request["last"] * 256), least, sampler.greatest)
    return mpq(clamp(round(level * 256) + sampler.bias, least, sampler.greatest), 256)


def sample(form, rng):
    sampler = Sampler.random(rng)
    sampler.is_normalised |= form.image.dim == "CUBE"
    form.wave.set_scalar(SAMPLER, sampler.bits(form.target), 4)
    made = [random_request(form, sampler, rng) for _ in range(form.target.lanes)]
    addresses, requests = zip(*made, strict=True)
    address, results = form.place_address(rng, addresses), {}
    for lane in form.wave.active:
        request, detail = requests[lane], level_of_detail(form, sampler, requests, lane)
        lookup = Lookup(form.image, sampler, form.wave, request["point"], request["offsets"])
        if detail is None:
            results[lane] = None
        elif form.has("gather4"):
            results[lane] = lookup.gather(detail, *form.components)
        else:
            found = lookup.sample(detail)
            results[lane] = [found[index] for index in form.components]
    case = form.reading(rng, address, results)
    return replace(case, text=f"{case.text} {sampler}")


def formats_for(target, mnemonic):
    formats = sorted(formats_of(target))
    if "atomic" in mnemonic:
        is_narrow = re.search("_flt|_pk_", mnemonic) or (
            target.generation == 12 and "_f" in mnemonic
        )
        return [("32", "UINT"), ("32", "FLOAT")] + [("32_32", "UINT")] * (not is_narrow)
    return [each for each in formats if each[1] != "SRGB" or "store" not in mnemonic]


def cases(target, mnemonic, rng):
    action = mnemonic.split("_")[1]
    make = {"load": load, "store": store, "atomic": update, "get": measure}.get(action, sample)
    count = {"load": 30, "store": 30, "sample": 30}.get(mnemonic[6:], 6)
    while count:
        image = Image.random(target, rng, formats_for(target, mnemonic), levels=3)
        if action == "gather4" and DIMS[image.dim] != 2:
            continue
        wave = Wave.random(rng, vgprs=24, agprs=target.agprs, memory=True, lanes=target.lanes)
        image.fill_with_numbers(wave, rng)
        dmask = (
            1 << rng.randrange(4) if action == "gather4" else rng.choice((15, rng.randint(1, 15)))
        )
        # Only small channels go through a half unharmed.
        d16 = make in (load, store, sample) and max(image.widths) <= 8 and rng.random() < 0.3
        yield make(Form(target, mnemonic, wave, image, dmask, rng.random() < 0.25, d16), rng)
        count -= 1
