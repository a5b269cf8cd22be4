"""Images on each generation, and descriptors that are stray or unsupported."""

import random

import pytest

from .harness import checker
from .harness.checker import INPUT
from .harness.targets import Target
from .models.image_resources import Image, Sampler
from .models.images import DESCRIPTOR, SAMPLER
from .models.wave import ALL_LANES, MEMORY, MEMORY_BYTES, Wave
from .test_faults import assert_fault, run
from .test_instructions import check

END = MEMORY + MEMORY_BYTES
TARGET = Target("gfx1100", 32)
OPERANDS = f"v[0:1], s[{DESCRIPTOR}:{DESCRIPTOR + 7}]"
LOAD = f"image_load v4, {OPERANDS} dmask:1 dim:2D"
STORE = f"image_store v4, {OPERANDS} dmask:1 dim:2D"
ATOMIC = f"image_atomic_add v4, {OPERANDS} dmask:1 dim:2D"
SAMPLE = f"image_sample v4, {OPERANDS}, s[{SAMPLER}:{SAMPLER + 3}] dmask:1 dim:2D"


@pytest.mark.parametrize(
    "other", [Target("gfx1030", 32), Target("gfx1100"), Target("gfx1201", 32)], ids=str
)
def test_each_generation(other, seed):
    names = ("load_mip", "store_mip", "atomic_cmpswap", "sample_l", "sample_d_cl_o", "gather4_lz")
    check(other, "images", tuple(f"image_{name}" for name in names), seed)


def wave_with(base=MEMORY, form=("32", "UINT"), inverted=0, in_sampler=0):
    """Each lane has the start of its own row of an image, whose rows are 256 bytes apart."""
    wave = Wave.random(random.Random(0), memory=True, lanes=TARGET.lanes)
    wave.exec = ALL_LANES
    wave.fill(0, [lane << 32 for lane in range(TARGET.lanes)], 2)
    wave.set_scalar(DESCRIPTOR, Image(TARGET, "2D", form, (8, 32, 1), base=base).bits ^ inverted, 8)
    wave.set_scalar(SAMPLER, Sampler().bits(TARGET) ^ in_sampler, 4)
    return wave


@pytest.mark.parametrize("text", [LOAD, STORE, ATOMIC])
def test_image_that_runs_off_its_memory(text):
    wave = wave_with(END - 20 * 256)
    outcome = run(TARGET, text, wave)
    assert_fault(TARGET, outcome, "unmapped", text)
    assert (outcome.lane, outcome.address, outcome.write) == (20, END, text != LOAD)

    wave.exec = (1 << 20) - 1
    outcome = run(TARGET, text, wave)
    assert outcome.status == "done"
    after = checker.wave_from(TARGET, outcome, wave)
    old, new = (int.from_bytes(each.memory[-256:-252], "little") for each in (wave, after))
    data = wave.get(4, 19)
    assert (after.get(4, 19), new) == {
        LOAD: (old, old),
        STORE: (data, data),
        ATOMIC: (data, (old + data) % 2**32),
    }[text]


@pytest.mark.parametrize(
    ("text", "changes", "kind"),
    [
        (SAMPLE, {"base": END}, "unmapped"),
        (STORE, {"base": INPUT}, "read-only"),
        (LOAD, {"inverted": 8 << 3 * 32 + 28}, "image"),  # A buffer's type.
        (LOAD, {"inverted": 7 << 3 * 32 + 28}, "image"),  # Multisampled.
        (LOAD, {"inverted": 1 << 6 * 32 + 21}, "image"),  # Compressed.
        (LOAD, {"inverted": 128 << 32 + 20}, "image format"),
        (STORE, {"form": ("8_8_8_8", "SRGB")}, "image format"),
        (ATOMIC, {"form": ("8", "UINT")}, "image format"),
        (SAMPLE, {"in_sampler": 3 << 3 * 32 + 30}, "sampler"),  # A table of borders.
        (SAMPLE, {"in_sampler": 1 << 29}, "sampler"),  # The least of the texels.
        (LOAD + " r128", {}, "unsupported"),
        (LOAD.replace("v[0:1]", "v[0:2]") + "_MSAA", {}, "unsupported"),
    ],
)
def test_failure_is_named(text, changes, kind):
    assert_fault(TARGET, run(TARGET, text, wave_with(**changes)), kind, text)


@pytest.mark.parametrize("text", [LOAD, STORE, ATOMIC + " glc", SAMPLE])
def test_null_descriptor_has_no_texels(text):
    wave = wave_with()
    wave.set_scalar(DESCRIPTOR, 0, 8)
    after = checker.wave_from(TARGET, run(TARGET, text, wave), wave)
    assert after.memory == wave.memory
    assert after.get(4, 3) == (wave.get(4, 3) if text == STORE else 0)


def test_descriptors_of_noise_never_reach_the_host(rng):
    """The runner would end, or the engines would differ."""
    texts, waves = [LOAD, STORE, ATOMIC, SAMPLE] * 50, []
    for _ in texts:
        flips = sum({1 << rng.randrange(32, 6 * 32) for _ in range(rng.randint(1, 6))})
        waves.append(
            wave_with(inverted=flips, in_sampler=rng.getrandbits(96) & ~(7 << 29 | 1 << 20))
        )
        for register in rng.sample((0, 1), rng.randrange(3)):
            waves[-1].fill(register, [rng.getrandbits(rng.choice((4, 32))) for _ in range(32)])
    statuses = {outcome.status for outcome in checker.execute(TARGET, texts, waves)}
    assert {"done", "unmapped"} <= statuses
    assert statuses <= {"done", "unmapped", "aperture", "image", "image format", "sampler"}
