"""A HIP program's statistics, and its use of the real compiler."""

import itertools
import re
import signal
from pathlib import Path

import pytest

import harness


@pytest.fixture
def run(hip, tmp_path):
    """Runs kernels.hip with a cache of its own, and returns its result."""
    program = hip.build(Path(__file__).with_name("kernels.hip"), "-O3")

    def run_with(*options, kernel="hot", launches=3, **env):
        options = ["--cache-dir", tmp_path / "cache", *options]
        return hip.run(program, kernel, launches, options=options, env=env)

    return run_with


def figure(result, label):
    assert result.check().stdout == "right\n"
    return float(re.search(rf"^  {label} +([\d.]+)", result.stderr, re.MULTILINE)[1])


def test_statistics_name_the_hottest_kernels(run, tmp_path):
    result = run("--engine", "interpreter", "--stats")
    rows = re.findall(r"^ +([\d.]+) +0% +(\d+) +(\d+)  (.*)", result.stderr, re.MULTILINE)
    counts = {name: (int(launches), int(instructions)) for _, launches, instructions, name in rows}
    launches, instructions = counts["hot"]
    assert (launches, counts["cold"][0]) == (3, 1)
    # Each launch has 16 waves, with 5000 rounds of a few instructions.
    assert 3 <= instructions / (3 * 16 * 5000) <= 12
    times = [float(row[0]) for row in rows]
    assert times == sorted(times, reverse=True)
    assert figure(result, "interpreter") > 0
    assert figure(result, "compiled code") == figure(result, "units compiled") == 0
    assert not (tmp_path / "cache").exists()


def test_statistics_name_a_kernel_whose_code_has_no_symbol(hip):
    source = Path(__file__).with_name("kernels.hip")
    hiding = "-Xoffload-linker", f"--version-script={source.with_name('descriptors_only.map')}"
    result = hip.run(hip.build(source, "-O3", *hiding), "hot", 3, options=["--stats"]).check()
    assert re.search(r"% +3 +\d+  hot$", result.stderr, re.MULTILINE), result


def test_statistics_are_off_by_default(run):
    assert run().check().stderr == run(WAVEJIT_STATS="0").check().stderr == ""


def test_a_second_run_comes_from_the_cache(run):
    """Which versions get made depends on the wave that arrives first, so there is one thread."""
    cold, warm = (run("--engine", "jit", "--threads", "1", "--stats") for _ in range(2))
    assert figure(cold, "compile time") > 0 == figure(warm, "compile time")
    assert figure(warm, "cache hits") == figure(cold, "units compiled") > 0
    assert figure(warm, "compiled code") > 0


def test_replacing_a_module_keeps_the_code_of_others(hip, tmp_path):
    """Code that was dropped would come back from the cache."""
    source = Path(__file__).with_name("modules.hip")
    options = ["--engine", "jit", "--threads", "1", "--stats", "--cache-dir", tmp_path]
    result = hip.run(hip.build(source, "-O2"), hip.build(source, "--genco"), options=options)
    assert figure(result, "units compiled") >= 7
    assert figure(result, "cache hits") == 0


def test_hot_code_is_compiled_in_the_background(run):
    """How long that takes depends on the host's load."""
    results = (run("--stats", launches=launches) for launches in (100, 1000, 10000))
    assert any(figure(result, "compiled code") > 0 for result in results)


@pytest.mark.parametrize(
    ("compiler", "cause"), [("/absent", "No such file"), ("/bin/false", "crashed or was killed")]
)
def test_without_a_compiler(run, compiler, cause):
    for launches in (100, 1000, 10000):
        result = run(launches=launches, WAVEJIT_COMPILER=compiler).check()
        if result.stderr:
            break
    assert result.stdout == "right\n"
    assert re.fullmatch(f"wavejit: cannot compile .*{cause}.*\n", result.stderr)
    strict = run("--engine", "jit", WAVEJIT_COMPILER=compiler)
    assert (strict.returncode, strict.stdout) == (-signal.SIGABRT, "")
    assert cause in strict.stderr


def test_dumps_are_named_after_the_kernel(run, tmp_path):
    run("--engine", "jit", "--dump", tmp_path / "dumps").check()
    texts = {path.suffix: path.read_text() for path in tmp_path.glob("dumps/cold+0x0[._]*")}
    assert texts[".wave"]
    assert "@unit(" in texts[".ll"]
    assert "unit:" in texts[".s"]


def test_a_huge_function_is_compiled_in_pieces(run, tmp_path):
    result = run("--engine", "jit", "--dump", tmp_path / "dumps", kernel="huge", launches=1)
    assert result.check().stdout == "right\n"
    names = [path.name for path in tmp_path.glob("dumps/*huge*.ll")]
    starts = sorted(int(re.search(r"\+0x([0-9a-f]+)", name)[1], 16) for name in names)
    # Its instructions take 8 bytes each.
    sizes = [(end - start) // 8 for start, end in itertools.pairwise([*starts, 80000])]
    assert starts[0] == 0
    assert max(sizes) <= 4096


def test_the_compiler_needs_no_shared_llvm():
    compiler = harness.BUILD / "libexec" / "wavejit-compiler"
    needed = re.findall(r"NEEDED.*\[(.*)\]", harness.execute(["readelf", "-d", compiler]).stdout)
    assert "libc.so.6" in needed
    assert [name for name in needed if re.search("LLVM|xml|z3|edit", name)] == []
