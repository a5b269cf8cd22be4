"""A quick sample of `./dev conformance shmem`."""

import shmem


def test_from_c(hip):
    shmem.check_c(hip.stack, 2)


def test_from_kernels(hip):
    shmem.check_kernels(hip.stack, 2)


def test_what_only_cxx_has(hip):
    shmem.check_cxx(hip.stack, 3)
    shmem.check_warnings(hip.stack)


def test_from_python(hip):
    shmem.check_python(hip.stack, 2)


def test_a_mistake_ends_a_c_program(hip):
    shmem.check_failure(hip.stack, "different sizes")


def test_survivors_of_a_death_raise(hip):
    shmem.check_death_in_python(hip.stack)


def test_the_package_gives_way_to_amds(hip, tmp_path):
    shmem.check_gives_way(hip.stack, tmp_path)
