"""The order in which a sample takes the cases of one of AMD's test programs."""

import itertools
import math
import random
import re

# Cases that take minutes: the authors' long tiers, those of over 2^32 items, rocWMMA's model, whose
# reference is slow, a case of rocFFT that runs hipcc 46 times, and MIOpen's and hipBLASLt's with
# large tensors.
LONG_TIER = re.compile(
    r"(^|/)(nightly|stress|daily)|Large(Indices|Input|Sizes|SegmentCount)|Over4G|BigIndex|^Dlrm"
    r"|rtc_test_harness|^Full\w*/GPU_|/GPU_(BN\w*Large|ConvBiasActivInfer)|matmul_conv3d_kernels"
)
# An FFT's name gives its size. The largest need over 20 GB.
FFT_SIZE = re.compile(r"_batch_(\d+)_.*_idist_(\d+)_odist_(\d+)")
FFT_LENGTHS = re.compile(r"_len_([\d_]+)_")
LONG_FFT_POINTS = 1 << 22
# It fails unless it is the first case of its process to use Tensile.
ALONE = "multiheaded"
MIDDLE_TIER = "pre_checkin"
TIER = re.compile(r"^(quick|pre_checkin|nightly|stress|checkin|daily)")


def family(name):
    """A test, without its tier, types and parameters."""
    group, _, test = TIER.sub("", name).partition(".")
    return re.sub(r"/\d+$", "", group), test.partition("/")[0]


def shuffled(names, seed):
    """Every family has a case before any has a second, and gives its quick ones first."""
    chance = random.Random(seed)
    families = {}
    for name in sorted(chance.sample(names, len(names)), key=lambda name: MIDDLE_TIER in name):
        families.setdefault(family(name), []).append(name)
    turns = itertools.zip_longest(*chance.sample(list(families.values()), len(families)))
    return [name for turn in turns for name in turn if name]


def fft_points(name):
    size, lengths = FFT_SIZE.search(name), FFT_LENGTHS.search(name)
    if not (size and lengths):
        return 0
    batch, *distances = map(int, size.groups())
    return batch * max(*distances, math.prod(map(int, lengths[1].split("_"))))


def rank(name):
    """Cases of different ranks never share a process."""
    is_long = LONG_TIER.search(name) or fft_points(name) > LONG_FFT_POINTS
    return 2 if is_long else int(ALONE in name)


def sample_order(names, seed):
    ranks = itertools.groupby(sorted(names, key=rank), rank)
    return [name for _, part in ranks for name in shuffled(list(part), seed)]
