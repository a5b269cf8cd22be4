"""Copied beside AMD's tests of rocshmem4py as conftest.py."""

import importlib.util

import pytest
import rocshmem4py

requires_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="no torch")


@pytest.fixture(scope="session", autouse=True)
def job():
    rocshmem4py.set_hip_device_from_env()
    rocshmem4py.rocshmem_init()
    yield
    rocshmem4py.rocshmem_finalize()
