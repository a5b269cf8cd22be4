"""--gpu all. The program is a shell that carries a bundle, and shows the GPU that it finds."""

import json
import re
import signal
import subprocess

import pytest

import bundles
import harness

VERSION = "$(sed -n 's/gfx_target_version //p' /sys/class/kfd/kfd/topology/nodes/1/properties)"
ALL = (harness.WAVEJIT, "--gpu", "all")


@pytest.fixture
def shell_for(tmp_path):
    def make(*targets, later=()):
        first = bundles.plain(*targets, code=bytes(5000))
        pages = (each + bytes(-len(each) % 4096) for each in (first, *later))
        (tmp_path / "bundle").write_bytes(b"".join(pages))
        section, shell = f".hip_fatbin={tmp_path / 'bundle'}", tmp_path / "shell"
        harness.execute(["objcopy", "--add-section", section, "/bin/sh", shell]).check()
        return shell

    return make


def table(result):
    """Without the times."""
    rows = result.stderr.partition("RESULT\n")[2].replace("wavejit: ", "")
    return [" ".join(row.split()) for row in re.sub(r"\d+\.\d", "", rows).splitlines()]


def test_each_target_gets_one_run(shell_for):
    shell = shell_for("gfx1030", "gfx803", "gfx12-generic", "gfx1200", "gfx942")
    result = harness.execute([*ALL, "--", shell, "-c", f"echo {VERSION}"]).check()
    assert result.stdout.split() == ["100300", "120001", "120000", "90402"]
    assert table(result) == [
        "gfx1030 W6800 passed",
        "gfx803 - - not emulated",
        "gfx1201 R9700 passed",
        "gfx1200 RX9060XT passed",
        "gfx942 MI300X passed",
        "4 passed, 0 failed, 1 not emulated",
    ]


def test_every_source_files_targets_count(shell_for):
    packed = bundles.compressed(bundles.plain("gfx908", "gfx1030"), 2, bundles.ZSTD)
    shell = shell_for("gfx908", later=[packed, b"damaged", bundles.plain("gfx942", "gfx908")])
    result = harness.execute([*ALL, shell, "-c", f"echo {VERSION}"]).check()
    assert result.stdout.split() == ["90008", "100300", "90402"]


def test_openmp_code_that_is_not_emulated_gets_a_row(tmp_path):
    metadata = ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: []\n"
    metadata += "amdhsa.target: amdgcn-amd-amdhsa--gfx900:xnack-\n.end_amdgpu_metadata\n"
    program, source, code = tmp_path / "program", tmp_path / "code.s", tmp_path / "code"
    whole = bundles.in_program(b"__tgt_register_lib\0", b".dynstr")
    for processor, text in ("gfx900", metadata), ("gfx803", ""):
        source.write_text(text)
        target = "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}"
        harness.execute(["llvm-mc-22", *target, "-filetype=obj", "-o", code, source]).check()
        whole += code.read_bytes()
    program.write_bytes(whole)
    program.chmod(0o755)
    assert table(harness.execute([*ALL, program])) == [
        "gfx900:xnack- - - not emulated",
        "EF_AMDGPU_MACH=0x2a - - not emulated",
        "0 passed, 0 failed, 2 not emulated",
    ]


def test_features_get_runs_of_their_own(shell_for):
    shell = shell_for("gfx90a:xnack+", "gfx90a:xnack-", "gfx908:xnack+")
    result = harness.execute([*ALL, shell, "-c", "echo $HSA_XNACK"]).check()
    assert result.stdout.split() == ["1", "0"]
    assert table(result)[2] == "gfx908:xnack+ - - not emulated"


def test_portable_code_hides_no_target(shell_for):
    result = harness.execute([*ALL, shell_for("gfx908", "amdgcnspirv"), "-c", "true"]).check()
    assert table(result)[0] == "gfx908 MI100 passed"


def test_the_table_names_the_product_that_ran(shell_for, tmp_path):
    file = tmp_path / "config.json"
    file.write_text('{"vm": {"gpu": {"device": {"product": "MI300A"}}}}')
    result = harness.execute([*ALL, "--config", file, shell_for("gfx908", "gfx942"), "-c", "true"])
    assert table(result)[:2] == ["gfx908 MI100 passed", "gfx942 MI300A passed"]


def test_a_failure_ends_no_other_run_and_decides_the_status(shell_for):
    script = f"case {VERSION} in 90008) exit 3 ;; 90010) kill -TERM $$ ;; esac"
    ignoring = ("env", "--ignore-signal=CHLD")
    shell = shell_for("gfx908", "gfx90a", "gfx942")
    result = harness.execute([*ignoring, *ALL, shell, "-c", script])
    assert result.returncode == 1
    assert table(result) == [
        "gfx908 MI100 failed: status 3",
        "gfx90a MI210 failed: Terminated",
        "gfx942 MI300X passed",
        "1 passed, 2 failed, 0 not emulated",
    ]


def test_no_run_at_all_is_a_failure(shell_for):
    result = harness.execute([*ALL, shell_for("gfx803"), "-c", "echo ran"])
    assert (result.returncode, result.stdout) == (1, "")
    assert table(result)[-1] == "0 passed, 0 failed, 1 not emulated"


def test_each_run_has_the_options_the_input_and_a_report_of_its_own(shell_for, tmp_path):
    (tmp_path / "input").write_text("word\n")
    options = "--config", "small", "--report-json", tmp_path / "report.json"
    script = f"read line; echo $line {VERSION} $(ls /sys/class/kfd/kfd/topology/nodes)"
    with (tmp_path / "input").open() as given:
        command = [*ALL, *options, shell_for("gfx908", "gfx1030"), "-c", script]
        output = subprocess.check_output(command, stdin=given, text=True, timeout=60)
    assert output == "word 90008 0 1 2\nword 100300 0 1 2\n"
    reports = {path.name: json.loads(path.read_text()) for path in tmp_path.glob("report*")}
    assert reports.keys() == {"report.gfx908.json", "report.gfx1030.json"}


def test_ending_the_command_ends_its_run_and_starts_no_other(shell_for):
    command = [*ALL, shell_for("gfx908", "gfx90a"), "-c", "echo ran; exec sleep 60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ran\n"
        process.terminate()
        assert process.communicate(timeout=30)[0] == ""  # The run holds the pipe open.
    assert process.returncode == -signal.SIGTERM


def test_the_last_choice_of_gpu_holds(shell_for):
    command = [*ALL, "--gpu", "gfx942", shell_for("gfx908", "gfx942"), "-c", f"echo {VERSION}"]
    assert harness.execute(command).check().stdout == "90402\n"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "no program to run"),
        (["true"], 2, "finds no GPU code in 'true'"),
        (["no-such-program"], 127, "No such file"),
        (["/no/such/program"], 127, "No such file"),
        ([__file__], 126, "Permission denied"),
        (["--daemon"], 2, "excludes --daemon"),
        (["--attach", "true"], 2, "excludes --daemon, --attach"),
        (["--print-config"], 2, "and --print-config"),
        (["--config", "/no/such/file", "true"], 1, "/no/such/file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line(arguments, status, cause):
    result = harness.execute([*ALL, *arguments])
    assert (result.returncode, result.stdout) == (status, "")
    assert re.fullmatch(f"wavejit: .*{cause}.*\n", result.stderr)
