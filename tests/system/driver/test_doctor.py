"""`wavejit doctor`."""

import pytest

import harness


def doctor(hip, **env):
    return harness.execute([harness.WAVEJIT, "doctor"], env=env, stack=hip.stack)


def test_it_runs_a_kernel(hip):
    report = doctor(hip).check().stdout
    assert "libhsa-runtime64.so.1." in report
    assert "Interpreter  ran a kernel, and its result is right" in report
    assert "Compiled     ran a kernel" in report or "avx2" not in harness.HOST_FEATURES


def test_it_names_a_missing_compiler(hip):
    if "avx2" not in harness.HOST_FEATURES:
        pytest.skip("this host would not use the compiler")
    result = doctor(hip, WAVEJIT_COMPILER="/missing")
    assert result.returncode == 1
    assert "To fix: it is missing; install wavejit again" in result.stdout


def test_it_notices_hidden_gpus(hip):
    result = doctor(hip, ROCR_VISIBLE_DEVICES="")
    assert result.returncode == 1
    assert "ROCR_VISIBLE_DEVICES" in result.stdout
    assert "ROCr finds no GPU" in result.stderr
