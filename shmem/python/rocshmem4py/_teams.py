"""Teams, and the calls that all of a team's PEs make together. Sizes are in bytes."""

import ctypes
from dataclasses import dataclass

from ._generic import Operation, c_team, collective
from ._library import INVALID, WORLD, Address, before_collective, call, fitted

__all__ = [
    "ROCSHMEM_TEAM_INVALID",
    "ROCSHMEM_TEAM_WORLD",
    "TeamConfig",
    "rocshmem_alltoallmem",
    "rocshmem_alltoallmem_on_stream",
    "rocshmem_barrier",
    "rocshmem_barrier_all",
    "rocshmem_barrier_all_on_stream",
    "rocshmem_barrier_on_stream",
    "rocshmem_broadcastmem",
    "rocshmem_broadcastmem_on_stream",
    "rocshmem_sync_all",
    "rocshmem_sync_all_on_stream",
    "rocshmem_team_destroy",
    "rocshmem_team_my_pe",
    "rocshmem_team_n_pes",
    "rocshmem_team_split_strided",
    "rocshmem_team_sync",
    "rocshmem_team_sync_on_stream",
    "rocshmem_team_translate_pe",
]

ROCSHMEM_TEAM_WORLD = 0
ROCSHMEM_TEAM_INVALID = -1


@dataclass
class TeamConfig:
    """It has no effect, since contexts cost nothing here."""

    num_contexts: int = 0


def rocshmem_team_split_strided(
    parent: int,
    start: int,
    stride: int,
    size: int,
    config: TeamConfig | None = None,
    mask: int = 0,
) -> tuple[int, int]:
    """Returns a status and the team, which is ROCSHMEM_TEAM_INVALID for the PEs left out.

    The status is not 0 if the parent is ROCSHMEM_TEAM_INVALID. Other failures raise.
    """
    team = ctypes.c_uint64()
    name = "rocshmem_team_split_strided"
    with before_collective(name, c_team(parent)):
        members = [fitted(name, "i", each) for each in (start, stride, size)]
    status = call(name, c_team(parent), *members, None, mask, ctypes.byref(team))
    return status, ROCSHMEM_TEAM_INVALID if team.value == INVALID else team.value


def rocshmem_team_destroy(team: int) -> None:
    """Does nothing to the two fixed teams."""
    call("rocshmem_team_destroy", c_team(team))


def rocshmem_team_my_pe(team: int) -> int:
    return int(call("rocshmem_team_my_pe", c_team(team)))


def rocshmem_team_n_pes(team: int) -> int:
    return int(call("rocshmem_team_n_pes", c_team(team)))


def rocshmem_team_translate_pe(src_team: int, src_pe: int, dest_team: int) -> int:
    """Returns -1 unless the PE is in both teams."""
    return int(call("rocshmem_team_translate_pe", c_team(src_team), src_pe, c_team(dest_team)))


def rocshmem_barrier_all() -> None:
    """Completes the host's calls, but does not wait for the program's streams."""
    call("rocshmemx_barrier", "rocshmem_barrier_all", 0, WORLD)


def rocshmem_barrier(team: int) -> None:
    call("rocshmemx_barrier", "rocshmem_barrier", 0, c_team(team))


def rocshmem_sync_all() -> None:
    call("rocshmemx_barrier", "rocshmem_sync_all", 0, WORLD)


def rocshmem_team_sync(team: int) -> None:
    call("rocshmemx_barrier", "rocshmem_team_sync", 0, c_team(team))


def rocshmem_barrier_all_on_stream(stream: int) -> None:
    call("rocshmem_barrier_all_on_stream", stream)


def rocshmem_barrier_on_stream(team: int, stream: int) -> None:
    call("rocshmem_barrier_on_stream", c_team(team), stream)


def rocshmem_sync_all_on_stream(stream: int) -> None:
    call("rocshmem_sync_all_on_stream", stream)


def rocshmem_team_sync_on_stream(team: int, stream: int) -> None:
    call("rocshmem_team_sync_on_stream", c_team(team), stream)


def rocshmem_broadcastmem(
    team: int, dest: Address, source: Address, nelems: int, pe_root: int
) -> None:
    """`pe_root` is a number in the team. Its own `dest` is written too."""
    arguments = team, dest, source, nelems, pe_root
    collective("rocshmem_broadcastmem", "B", Operation.BROADCAST, *arguments)


def rocshmem_broadcastmem_on_stream(
    team: int, dest: Address, source: Address, nelems: int, pe_root: int, stream: int
) -> None:
    call("rocshmem_broadcastmem_on_stream", c_team(team), dest, source, nelems, pe_root, stream)


def rocshmem_alltoallmem(team: int, dest: Address, source: Address, size: int) -> None:
    """Each PE sends `size` bytes to each."""
    collective("rocshmem_alltoallmem", "B", Operation.ALLTOALL, team, dest, source, size)


def rocshmem_alltoallmem_on_stream(
    team: int, dest: Address, source: Address, size: int, stream: int
) -> None:
    call("rocshmem_alltoallmem_on_stream", c_team(team), dest, source, size, stream)
