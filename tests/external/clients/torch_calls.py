"""One rank's part in the tests that need torch, under torchrun. The argument names a function."""

import os
import sys

import pytest
import torch
from torch import distributed

me, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
following, previous = (me + 1) % ranks, (me - 1) % ranks


def numbers(rank, dtype=torch.int32):
    return (torch.arange(12 * ranks) + 50 * rank).to(dtype)


def tensors():
    assert torch.cuda.is_available() and torch.cuda.device_count() == ranks
    torch.cuda.set_device(me)
    torch.manual_seed(5)
    assert torch.cuda.initial_seed() == 5
    source = numbers(me).view(3, -1)
    for dtype in torch.int64, torch.float16, torch.bfloat16, torch.float64:
        converted = source.cuda().t().to(dtype).contiguous()
        assert torch.equal(converted.cpu(), source.t().to(dtype))
    assert torch.equal(source.cuda().to(f"cuda:{following}").cpu(), source)
    assert torch.zeros(3, device="cuda").resize_(2).tolist() == [0, 0]

    stream, done = torch.cuda.Stream(), torch.cuda.Event()
    with torch.cuda.stream(stream):
        assert torch.cuda.current_stream() == stream != torch.cuda.default_stream()
        filled = torch.empty(1 << 20, device="cuda").fill_(2.5)
        done.record()
    torch.cuda.current_stream().wait_event(done)
    filled.record_stream(torch.cuda.current_stream())
    assert filled[-1].item() == 2.5 and done.query()

    with torch.cuda.device(following):
        assert torch.empty(1, device="cuda").device.index == following
    with pytest.raises(RuntimeError, match="out of memory"):
        torch.empty(1 << 40, device="cuda")
    torch.cuda.empty_cache()
    assert (filled + filled).sum().item() == 5 << 20


def collectives():
    torch.cuda.set_device(me)
    distributed.init_process_group("nccl")
    everything = torch.stack([numbers(rank) for rank in range(ranks)])
    mine, whole = numbers(me).cuda(), torch.zeros_like(everything, device="cuda")
    distributed.all_gather_into_tensor(whole, mine)
    assert torch.equal(whole.cpu(), everything)
    part = torch.empty(12, dtype=torch.int32, device="cuda")
    distributed.reduce_scatter_tensor(part, mine)
    assert part.tolist() == everything.sum(0).view(ranks, 12)[me].tolist()
    distributed.all_to_all_single(whole[0], mine)
    assert torch.equal(whole[0].cpu(), everything.view(ranks, ranks, 12)[:, me].flatten())
    if me == 0:
        distributed.send(mine, ranks - 1)
    if me == ranks - 1:
        distributed.recv(mine, 0)
        assert torch.equal(mine.cpu(), numbers(0))
    distributed.barrier(device_ids=[me])
    distributed.destroy_process_group()


def symmetric_tensors():
    import rocshmem4py as shmem
    from rocshmem4py.interop import torch as symmetric

    shmem.init_with_torch()
    assert (shmem.rocshmem_my_pe(), shmem.rocshmem_n_pes()) == (me, ranks)
    for dtype in torch.int32, torch.bfloat16:
        source, dest = (symmetric.create_tensor((12 * ranks,), dtype) for _ in range(2))
        assert source.device == torch.device("cuda", me)
        source.copy_(numbers(me, dtype))
        symmetric.barrier_all()
        theirs = symmetric.get_peer_tensor(source, following)
        assert theirs.data_ptr() == symmetric.get_heap_bases(source)[following].item()
        torch.cuda.synchronize()
        assert torch.equal(theirs.cpu(), numbers(following, dtype))

        def expect(want, dest=dest):
            symmetric.barrier_all()
            assert torch.equal(dest.cpu(), want)
            dest.zero_()
            symmetric.barrier_all()

        symmetric.put(dest, source, following)
        expect(numbers(previous, dtype))
        symmetric.get(dest, source, following)
        expect(numbers(following, dtype))
        symmetric.broadcast(shmem.ROCSHMEM_TEAM_WORLD, dest, source, ranks - 1)
        expect(numbers(ranks - 1, dtype))
        symmetric.alltoall(shmem.ROCSHMEM_TEAM_WORLD, dest, source)
        expect(torch.cat([numbers(pe, dtype).view(ranks, 12)[me] for pe in range(ranks)]))
        torch.cuda.synchronize()
        symmetric.get_peer_tensor(dest, following).fill_(me)
        torch.cuda.synchronize(following)
        expect(torch.full((12 * ranks,), previous, dtype=dtype))

        with pytest.raises(ValueError, match="not symmetric"):
            symmetric.get_peer_tensor(torch.empty(1, device="cuda"), 0)
        with pytest.raises(shmem.RocshmemError, match="out of range"):
            symmetric.get_peer_tensor(source, ranks)
        symmetric.free_tensor(dest)
        successor = symmetric.create_tensor(dest.shape, dtype)
        assert successor.data_ptr() == dest.data_ptr()
        with pytest.raises(shmem.RocshmemError, match="use after free"):
            symmetric.put(dest[:1], source[:1], me)
        with pytest.raises(shmem.RocshmemError, match="double free"):
            symmetric.free_tensor(dest)
    shmem.finalize_with_torch()
    assert not distributed.is_initialized()


globals()[sys.argv[1]]()
sys.stdout.write(f"rank {me} passed\n")
