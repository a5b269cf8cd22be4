"""What the host denies a run is named."""

import re

import pytest

import harness

DEMO = harness.CHECKOUT / "examples" / "matmul.hip"


def limited(hip, mebibytes, *command):
    script = f'ulimit -v {mebibytes << 10}; exec "$@"'
    return harness.execute(["sh", "-c", script, "sh", *command], stack=hip.stack)


@pytest.mark.parametrize("folder", ["/missing", "/sys"])
def test_a_temporary_folder_that_cannot_be_written(hip, folder):
    result = hip.run("sh", "-c", ": </dev/kfd; : </dev/kfd", env={"TMPDIR": folder}).check()
    assert re.fullmatch(f"wavejit: cannot write in {folder}: .*TMPDIR.*\n", result.stderr)


@pytest.mark.parametrize("options", [[], ["--check", "memory"]], ids=["plain", "checked"])
@pytest.mark.parametrize("mebibytes", [16, 64, 4000])
def test_too_little_address_space(hip, mebibytes, options):
    result = limited(hip, mebibytes, harness.WAVEJIT, *options, "--", hip.build(DEMO, "-O3"))
    assert result.returncode and f"wavejit: ulimit -v allows {mebibytes} MiB" in result.stderr


def test_a_limit_that_is_set_behind_the_launcher(hip):
    result = hip.run("sh", "-c", 'ulimit -v 3072000; exec "$0"', hip.build(DEMO, "-O3"))
    assert result.returncode and "ulimit -v allows 3000 MiB in all" in result.stderr


def test_enough_address_space_gets_no_line(hip):
    result = limited(hip, 1 << 20, harness.WAVEJIT, "--", hip.build(DEMO, "-O3")).check()
    assert "wavejit:" not in result.stderr


def test_a_configuration_that_exhausts_memory(hip, tmp_path):
    path = tmp_path / "wide.json"
    path.write_text('{"notes": [' + "{}," * 200_000 + "{}]}")
    command = [harness.WAVEJIT, "--config", path, "--print-config"]
    result = limited(hip, 100, *command)
    assert result.returncode == 1 and f"{path}: out of memory" in result.stderr
    limited(hip, 400, *command).check()


def test_comments_in_a_configuration_end_at_any_line_end(tmp_path):
    path = tmp_path / "old.json"
    path.write_bytes(b'// Three\r{"vm": {"gpu": {"num_gpus": 3}}}\r')
    result = harness.execute([harness.WAVEJIT, "--config", path, "--print-config"]).check()
    assert '"num_gpus": 3' in result.stdout
