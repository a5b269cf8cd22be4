"""The command line, its completion, and what a launched program inherits."""

import re
import shutil
import signal
import sys

import pytest

import harness
from daemon.rig import LIBRARY


def wavejit(*arguments, env=None):
    return harness.execute([harness.WAVEJIT, *arguments], env=env)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "no program"),
        (["--gpus", "2", "--"], 2, "no program"),
        (["--bogus=1", "true"], 2, "unknown option '--bogus'"),
        (["--gpu", "gfx1", "true"], 2, "unknown GPU 'gfx1'; --gpu takes gfx90a"),
        (["--gpu"], 2, "--gpu needs a value"),
        (["--gpus", "--", "true"], 2, "--gpus needs a value"),
        (["--gpus", "9", "true"], 2, "from 1 to 8, not '9'"),
        (["--cus=0", "true"], 2, "--cus takes a number"),
        (["--cus", "4294967297", "true"], 2, "--cus takes a number"),
        (["--threads", "-1", "true"], 2, "--threads takes a number"),
        (["--threads", "2x", "true"], 2, "--threads takes a number"),
        (["--simd", "avx", "true"], 2, "auto|avx512|avx2|portable, not 'avx'"),
        (["--engine", "fast", "true"], 2, "auto|interpreter|jit, not 'fast'"),
        (["--cache-size", "1G", "true"], 2, "--cache-size takes a number"),
        (["--dump=", "true"], 2, "--dump needs a value"),
        (["status", ""], 2, "the usage is"),
        (["--simd", "portable", "--engine", "jit", "true"], 2, "--engine jit needs the AVX2"),
        (["--help=1"], 2, "--help takes no value"),
        (["--", "no-such-program"], 127, "'no-such-program': No such file"),
        (["--", "/etc/passwd"], 126, "'/etc/passwd': Permission denied"),
    ],
)
def test_bad_input_gets_one_line(arguments, status, cause):
    result = wavejit(*arguments)
    assert result.returncode == status
    assert re.fullmatch(f"wavejit: .*{re.escape(cause)}.*\n", result.stderr)
    assert result.stdout == ""


@pytest.mark.parametrize("arguments", ["--print-config", "--help", "gpus", '"$0" status --json'])
def test_output_that_is_lost_is_a_failure(arguments):
    result = harness.execute(["sh", "-c", f'"$0" {arguments} >/dev/full', harness.WAVEJIT])
    assert (result.returncode, "No space left" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("option", "variable", "value"),
    [
        ("--threads", "WAVEJIT_THREADS", "many"),
        ("--simd", "WAVEJIT_SIMD", "avx"),
        ("--engine", "WAVEJIT_ENGINE", "jit|auto"),
        ("--cache", "WAVEJIT_CACHE", "no"),
        ("--cache-size", "WAVEJIT_CACHE_SIZE", "0"),
        ("--schedule-seed", "WAVEJIT_SCHEDULE_SEED", str(1 << 64)),
    ],
)
def test_a_bad_value_gets_one_error_wherever_it_is_given(option, variable, value):
    flagged = wavejit(option, value, "true")
    assert flagged.returncode == 2
    assert re.fullmatch(f"wavejit: {option} takes .*, not '{re.escape(value)}'\n", flagged.stderr)
    in_program = f"import os; os.environ['{variable}'] = '{value}'; os.open('/dev/kfd', os.O_RDWR)"
    for result in (
        wavejit("true", env={variable: value}),
        wavejit(sys.executable, "-S", "-c", in_program),
    ):
        assert (result.returncode, result.stderr) == (2, flagged.stderr.replace(option, variable))


def test_a_bad_variable_harms_nothing_that_does_not_read_it():
    wavejit("--threads", 1, "true", env={"WAVEJIT_THREADS": "many", "WAVEJIT_SIMD": ""}).check()
    wavejit("env", "WAVEJIT_THREADS=many", "ls", "/dev").check()


def test_paths_hold_wherever_the_program_goes(tmp_path):
    command = [harness.WAVEJIT, "--dump", "a", "printenv", "WAVEJIT_DUMP", "WAVEJIT_CACHE_DIR"]
    result = harness.execute(["env", "-C", tmp_path, "WAVEJIT_CACHE_DIR=b", *command]).check()
    assert result.stdout.split() == [f"{tmp_path}/a", f"{tmp_path}/b"]


def test_version():
    assert re.fullmatch(r"wavejit \d+\.\d+\.\d+\n", wavejit("--version").check().stdout)


def test_every_option_is_documented():
    options = re.findall(r"^  (--[\w-]+)", wavejit("--help").check().stdout, re.MULTILINE)
    manual = (harness.CHECKOUT / "docs" / "command.md").read_text()
    assert "--gpus" in options
    assert [option for option in options if f"`{option}" not in manual] == []


def test_options_reach_the_library_and_arguments_the_program():
    script = 'echo "$WAVEJIT_THREADS $WAVEJIT_SIMD $1"'
    result = wavejit("--threads=3", "--simd", "portable", "sh", "-c", script, "sh", "--gpus")
    assert result.check().stdout == "3 portable --gpus\n"


def test_the_program_keeps_its_pid_status_and_signals():
    result = harness.execute(
        ["sh", "-c", f"echo $$; exec {harness.WAVEJIT} sh -c 'echo $$; exit 9'"]
    )
    before, after = result.stdout.split()
    assert (after, result.returncode) == (before, 9)
    assert wavejit("sh", "-c", "kill -TERM $$").returncode == -signal.SIGTERM


def test_an_installed_tree_works_wherever_it_is_moved(tmp_path):
    harness.execute(["cmake", "--install", harness.BUILD, "--prefix", tmp_path / "first"]).check()
    moved = shutil.move(tmp_path / "first", tmp_path / "a second: place")
    command = [moved / "bin" / "wavejit", "cat", "/sys/module/amdgpu/initstate"]
    assert harness.execute(command).check().stdout == "live\n"
    (moved / "lib" / "libwavejit.so").unlink()
    result = harness.execute(command)
    assert result.returncode == 1
    assert "libwavejit.so: No such file" in result.stderr


def test_the_library_needs_only_glibc_and_exports_nothing_of_its_own():
    dynamic = harness.execute(["readelf", "-d", LIBRARY]).check().stdout
    needed = set(re.findall(r"NEEDED.*\[(\w+)", dynamic))
    assert "libc" in needed
    assert needed <= {"libc", "libm", "libdl", "libpthread", "ld"}
    exported = harness.execute(["nm", "-Dj", "--defined-only", LIBRARY]).check().stdout.split()
    assert "ioctl" in exported
    assert [name for name in exported if name.startswith("wj_")] == []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("--gpus 2 --stats --che", "--check"),
        ("--gpu gfx94", "gfx942"),
        ("--engine i", "interpreter"),
        ("docto", "doctor"),
        ("./program --che", ""),
    ],
)
def test_completion(typed, offered):
    script = (
        'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _wavejit; echo ${COMPREPLY[*]}'
    )
    source = harness.CHECKOUT / "packaging" / "completion.bash"
    result = harness.execute(["bash", "-c", script, source, harness.WAVEJIT, *typed.split()])
    assert result.check().stdout == f"{offered}\n"


@pytest.mark.parametrize("command", ["doctor", "gpus", "disasm", "status"])
def test_each_command_shows_the_help(command):
    assert f"wavejit {command}" in wavejit(command, "--help").check().stdout
