"""Starting and ending, alone or through a launcher's own library."""

import ctypes
import os
import struct
from typing import Any

from ._library import RocshmemError, call, hip, hip_query

__all__ = [
    "finalize_with_mpi",
    "finalize_with_torch",
    "hip_device_synchronize",
    "init_rocshmem_by_uniqueid",
    "init_with_mpi",
    "init_with_torch",
    "rocshmem_finalize",
    "rocshmem_get_uniqueid",
    "rocshmem_global_exit",
    "rocshmem_hipmodule_init",
    "rocshmem_init",
    "rocshmem_init_attr",
    "rocshmem_my_pe",
    "rocshmem_n_pes",
    "set_hip_device_from_env",
]

UNIQUE_ID_BYTES = 128
INIT_WITH_UNIQUEID = 1
LOCAL_RANKS = ("LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID")

finalizations = 0  # A buffer from before the last one is gone, though its address may be in use.
_made_process_group = False


def rocshmem_init() -> None:
    """Starts on the current HIP device: with the other ranks of mpirun or torchrun, or alone."""
    call("rocshmem_init")


def rocshmem_get_uniqueid() -> bytes:
    """A name for a job, which one process makes and gives to the others."""
    uid = ctypes.create_string_buffer(UNIQUE_ID_BYTES)
    call("rocshmem_get_uniqueid", uid)
    return uid.raw


def rocshmem_init_attr(rank: int, nranks: int, uid: bytes) -> None:
    """Starts as PE `rank` of the `nranks` processes that give the same `uid`."""
    if len(uid) != UNIQUE_ID_BYTES:
        raise RocshmemError(f"a unique id has {UNIQUE_ID_BYTES} bytes, not {len(uid)}")
    attr = struct.pack(f"ii{UNIQUE_ID_BYTES}sP", rank, nranks, uid, 0)
    call("rocshmem_init_attr", INIT_WITH_UNIQUEID, attr)


def rocshmem_finalize() -> None:
    """Collective. It frees all symmetric memory and teams, even if it raises."""
    global finalizations
    finalizations += 1
    call("rocshmem_finalize")


def rocshmem_global_exit(status: int) -> None:
    """Ends every PE at once, with no clean-up."""
    call("rocshmem_global_exit", status)


def rocshmem_hipmodule_init(module: int, stream: int = 0) -> int:
    """Lets the kernels of a hipModule_t call rocSHMEM, once the stream has reached this point."""
    return int(call("rocshmem_hipmodule_init", module, stream))


def rocshmem_my_pe() -> int:
    return int(call("rocshmem_my_pe"))


def rocshmem_n_pes() -> int:
    return int(call("rocshmem_n_pes"))


def hip_device_synchronize() -> None:
    """Also raises if a kernel made a wrong call, or gave up waiting because a PE died."""
    if call("rocshmemx_started"):
        call("rocshmemx_synchronize")
    else:
        hip("hipDeviceSynchronize")


def set_hip_device_from_env() -> None:
    """Selects a GPU by the launcher's local rank. Ranks share GPUs if there are too few."""
    ranks = [os.environ[name] for name in LOCAL_RANKS if name in os.environ]
    if ranks:
        hip("hipSetDevice", int(ranks[0]) % hip_query("hipGetDeviceCount"))


def init_with_mpi(mpi_comm: Any = None) -> None:
    """Starts on the ranks of an mpi4py communicator, by default MPI.COMM_WORLD."""
    if mpi_comm is None:
        from mpi4py import MPI

        mpi_comm = MPI.COMM_WORLD
    set_hip_device_from_env()
    rank = mpi_comm.Get_rank()
    uid = mpi_comm.bcast(rocshmem_get_uniqueid() if rank == 0 else None, root=0)
    rocshmem_init_attr(rank, mpi_comm.Get_size(), uid)


def finalize_with_mpi() -> None:
    """Leaves MPI itself to mpi4py."""
    rocshmem_finalize()


def init_rocshmem_by_uniqueid(group: Any) -> None:
    """Starts on the ranks of a torch.distributed process group."""
    from torch import distributed

    uid = [rocshmem_get_uniqueid()]
    distributed.broadcast_object_list(uid, src=distributed.get_global_rank(group, 0), group=group)
    rocshmem_init_attr(distributed.get_rank(group), distributed.get_world_size(group), uid[0])


def init_with_torch(group: Any = None) -> None:
    """Starts on a process group, by default the world's, which it makes if there is none."""
    global _made_process_group
    from torch import distributed

    set_hip_device_from_env()
    if not distributed.is_initialized():
        backend = "cpu:gloo,cuda:nccl" if distributed.is_nccl_available() else "gloo"
        # Under mpirun or alone, nothing has set the variables that torch would read.
        unset = "RANK" not in os.environ
        rank = int(os.environ.get("OMPI_COMM_WORLD_RANK", 0)) if unset else -1
        size = int(os.environ.get("OMPI_COMM_WORLD_SIZE", 1)) if unset else -1
        os.environ.setdefault("MASTER_ADDR", "127.0.0.1")
        os.environ.setdefault("MASTER_PORT", "29500")
        distributed.init_process_group(backend, rank=rank, world_size=size)
        _made_process_group = True
    init_rocshmem_by_uniqueid(distributed.group.WORLD if group is None else group)


def finalize_with_torch() -> None:
    """Also destroys the process group, if init_with_torch made it."""
    global _made_process_group
    from torch import distributed

    try:
        rocshmem_finalize()
    finally:
        if _made_process_group and distributed.is_initialized():
            distributed.destroy_process_group()
        _made_process_group = False
