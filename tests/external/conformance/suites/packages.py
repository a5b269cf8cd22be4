"""the three packages, outside the checkout, for a user with no home and a small /dev/shm"""

import os
import shutil
import tempfile
from pathlib import Path

import harness
from conformance import Case

STACKS = ("host",)
PACKAGES = harness.BUILD / "packages"
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(user NONE)
find_package(wavejit 0.1 REQUIRED)
enable_testing()
add_test(NAME demo COMMAND wavejit::wavejit --check memory -- ${CMAKE_SOURCE_DIR}/matmul)
add_test(NAME fallback COMMAND wavejit::wavejit -- true)
set_tests_properties(fallback PROPERTIES WILL_FAIL ON)
"""
PYTHON_TEST = """
import subprocess

def test_gpu():
    assert "gfx1030" in subprocess.check_output("rocminfo", text=True)

def test_kernel():
    subprocess.check_call("./matmul")
"""


def as_user(folder, timeout, *command):
    confined = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", harness.CHECKOUT, "--chdir", folder]
    confined += ["--perms", "1777", "--size", 1 << 20, "--tmpfs", "/dev/shm"]
    confined += NOBODY if os.geteuid() == 0 else []
    clean = ["env", "-i", "PATH=/usr/bin:/bin", "HOME=/nonexistent"]
    return harness.execute([*confined, *clean, *command], timeout=timeout).check().stdout


def only(pattern):
    (path,) = PACKAGES.glob(pattern)
    return path


def unpack_tree(folder):
    harness.execute(["tar", "-C", folder, "-xf", only("*.tar.gz")]).check()
    (tree,) = folder.glob("wavejit-*")
    return tree.rename(folder / "moved é") / "bin" / "wavejit"


def unpack_deb(folder):
    harness.execute(["apt-get", "--simulate", "install", only("*.deb")]).check()
    harness.execute(["dpkg-deb", "--extract", only("*.deb"), folder]).check()
    assert "schedule" in (folder / "usr/share/man/man1/wavejit.1").read_text()
    return folder / "usr" / "bin" / "wavejit"


def install_wheel(folder):
    harness.execute(["/usr/bin/python3", "-m", "venv", folder / "venv"]).check()
    wheel = only("*-py3-none-manylinux_2_34_x86_64.whl")
    harness.execute([folder / "venv/bin/pip", "install", wheel, "pytest"]).check()
    return folder / "venv" / "bin" / "wavejit"


def try_demo(folder, wavejit, timeout):
    assert "Compiled     ran a kernel" in as_user(folder, timeout, wavejit, "doctor")
    options = ["--engine", "jit", "--config", "small", "--plugin", "throughput"]
    assert "matches the host's" in as_user(folder, timeout, wavejit, *options, "./matmul")


def try_ctest(folder, wavejit, timeout):
    (folder / "CMakeLists.txt").write_text(PROJECT)
    prefix = f"-DCMAKE_PREFIX_PATH={wavejit.parent.parent}"
    as_user(folder, timeout, "cmake", "-G", "Ninja", "-B", "build", prefix)
    ctest = "WAVEJIT_REQUIRE_KERNELS=1", "ctest", "--test-dir", "build"
    assert "0 tests failed out of 2" in as_user(folder, timeout, *ctest)


def try_pytest(folder, wavejit, timeout):
    (folder / "test_gpu.py").write_text(PYTHON_TEST)
    pytest = wavejit.with_name("pytest")
    assert "1 passed" in as_user(
        folder, timeout, pytest, "--wavejit-gpu", "gfx1030", "-k", "not kernel"
    )
    script = '"$0" --wavejit-options=--require-kernels -k "$1" >&2; echo $?'
    for tests, status in ("kernel", "0\n"), ("not kernel", "1\n"):
        assert as_user(folder, timeout, "sh", "-c", script, pytest, tests) == status


def cases(_stack, _seed):
    harness.execute([harness.CHECKOUT / "dev", "package"], timeout=3600).check()
    demo = harness.build_hip(harness.CHECKOUT / "examples" / "matmul.hip", "-O3")

    def case(name, install, *trials):
        def run(timeout):
            with tempfile.TemporaryDirectory(dir="/tmp") as name:
                folder = Path(name)
                shutil.copy(demo, folder)
                wavejit = install(folder)
                folder.chmod(0o777)
                for trial in (try_demo, *trials):
                    trial(folder, wavejit, timeout)

        return Case(name, run)

    yield case("a moved tree, and CTest", unpack_tree, try_ctest)
    yield case("the .deb", unpack_deb)
    yield case("the wheel, and pytest", install_wheel, try_pytest)
