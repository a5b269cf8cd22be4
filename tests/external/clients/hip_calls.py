"""The few HIP calls that a client with no host side of its own needs, through ctypes."""

import ctypes
import os

import numpy as np

LIBRARY = ctypes.CDLL(os.environ.get("HIP_LIBRARY", "libamdhip64.so"))
BY_POINTERS = 4  # hipMemcpyDefault


def call(name, *arguments, library=LIBRARY):
    status = getattr(library, name)(*arguments)
    assert status == 0, f"{name} gave {status}"


def copy(to, source, size):
    call("hipMemcpy", to, source, ctypes.c_size_t(size), BY_POINTERS)


def launch(code, name, grid, threads, arrays, lds_bytes=0):
    """The kernel takes a pointer for each array, and may change them. Null ones follow."""
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    call("hipModuleLoadData", ctypes.byref(module), code)
    call("hipModuleGetFunction", ctypes.byref(function), module, name.encode())
    pointers = [ctypes.c_void_p() for _ in range(len(arrays) + 4)]
    for pointer, array in zip(pointers, arrays, strict=False):
        call("hipMalloc", ctypes.byref(pointer), ctypes.c_size_t(array.nbytes))
        copy(pointer, array.ctypes, array.nbytes)
    arguments = np.array([ctypes.addressof(pointer) for pointer in pointers], np.uint64)
    shape = (*grid, 1, threads, 1, 1)
    call("hipModuleLaunchKernel", function, *shape, lds_bytes, None, arguments.ctypes, None)
    for pointer, array in zip(pointers, arrays, strict=False):
        copy(array.ctypes, pointer, array.nbytes)
