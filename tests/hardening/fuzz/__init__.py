"""Runs the libFuzzer programs of this folder, for `./dev test` and `./dev conformance fuzz`."""

import os
import re
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import bundles
import harness

KEPT = harness.BUILD / "fuzz"
INTERPRETED = {"WAVEJIT_ENGINE": "interpreter"}
# Some readers keep what they read for the life of the process.
RUNS_IN_A_PROCESS = 100_000
# A file may ask for more memory than there is, and its reader must say so.
ASAN_OPTIONS = "detect_leaks=0:allocator_may_return_null=1:max_allocation_size_mb=1024"


def configurations():
    return [path.read_bytes() for path in sorted(harness.CHECKOUT.glob("configs/*.json"))]


def code_objects():
    kernel = 'extern "C" __attribute__((global)) void store(int *to) { *to = 1; }'
    bundle = harness.build_hip_text(kernel, "--genco").read_bytes()
    table = bundles.plain("gfx908", "gfx11-generic")
    compressed = [
        bundles.compressed(plain, *kind) for plain in (bundle, table) for kind in bundles.KINDS
    ]
    programs = [bundles.in_program(inner) for inner in (table, *compressed)]
    return [bundle, bundle[bundle.index(b"\x7fELF") :], *compressed, *programs]


def suppressions():
    return [b"# why\nrace:*a*b()\r\n*:sum.hip:1?\nlds-race: step\n"]


def kernels():
    """For each target, a workgroup of 70, a descriptor with all registers, and one v_mov_b32."""
    descriptor = bytes(48) + (0x3FF).to_bytes(4, "little") + bytes(12)
    targets = range(len(harness.GPUS))
    return [bytes([target, 69, 0x25]) + descriptor + b"\x81\x02\x02\x7e" for target in targets]


@dataclass
class Fuzzer:
    program: str
    longest: int
    seeds: object = list
    env: dict = field(default_factory=dict)
    launcher: tuple = ()


FUZZERS = {
    "instruction": Fuzzer("instruction", 64),
    "kernel": Fuzzer("kernel", 256, kernels, INTERPRETED),
    "compiled-kernel": Fuzzer("kernel", 256, kernels, {"WAVEJIT_ENGINE": "jit"}),
    "code-object": Fuzzer("code_object", 16384, code_objects),
    **{
        kind: Fuzzer("queue", 2048, env={"FUZZ_QUEUE": str(number), **INTERPRETED})
        for number, kind in enumerate(("aql", "sdma", "pm4"))
    },
    "ioctl": Fuzzer(
        "ioctl", 256, launcher=(harness.WAVEJIT, "--gpus", 2, "--", "env", "-u", "LD_PRELOAD")
    ),
    "message": Fuzzer("message", 1024),
    "config": Fuzzer("config", 4096, configurations),
    "suppressions": Fuzzer("suppressions", 256, suppressions),
    "cache": Fuzzer("cache", 128),
}


def run_once(name, corpus, *options, timeout):
    """Returns how many inputs it tried. One that fails is kept in build/fuzz."""
    fuzzer = FUZZERS[name]
    if fuzzer.env.get("WAVEJIT_ENGINE") == "jit":
        harness.build_native("wavejit-compiler", "address")
    target = f"{fuzzer.program}_fuzz"
    program = harness.build_native(target, "address") / "tests" / "hardening" / "fuzz" / target
    corpus.mkdir(parents=True, exist_ok=True)
    KEPT.mkdir(exist_ok=True)
    for number, seed in enumerate(fuzzer.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    options += (f"-max_len={fuzzer.longest}", f"-artifact_prefix={KEPT}/{name}-", "-timeout=60")
    options += ("-close_fd_mask=3", "-detect_leaks=0", "-len_control=0")
    with tempfile.TemporaryDirectory() as folder:
        env = {"WAVEJIT_CACHE_DIR": folder, "ASAN_OPTIONS": ASAN_OPTIONS, **fuzzer.env}
        command = ["env", "-C", folder, *fuzzer.launcher, program, *options, corpus]
        result = harness.execute(command, env=env, timeout=timeout)
    report = [line for line in result.stderr.splitlines() if not re.match(r"#\d+\s", line)]
    assert result.returncode == 0, "\n".join(report[-60:])
    return int(re.search(r"^Done (\d+) runs", result.stderr, re.MULTILINE)[1])


def run_briefly(name, runs):
    with tempfile.TemporaryDirectory() as corpus:
        assert run_once(name, Path(corpus), "-seed=1", f"-runs={runs}", timeout=300) >= runs


def run_for(name, seconds, seed):
    """Its corpus stays in build/fuzz, and the two kernel fuzzers share theirs."""
    corpus = KEPT / name.removeprefix("compiled-")
    run_briefly(name, 1)  # The time to build is not counted.
    end = time.monotonic() + seconds
    inputs, start = 0, os.times()
    while (left := round(end - time.monotonic())) > 0:
        seed += 1 << 16
        options = f"-seed={seed}", f"-runs={RUNS_IN_A_PROCESS}", f"-max_total_time={left}"
        inputs += run_once(name, corpus, *options, timeout=left + 600)
    now = os.times()
    used = now.children_user + now.children_system - start.children_user - start.children_system
    print(f"{name} tried {inputs:,} inputs in {used:.0f} s of CPU time")
