"""SDMA queues through KFD's own calls, and what else its versions 1.16 and 1.17 added."""

from driver.test_devices import run

QUEUES = """
        SDMA, XGMI, BY_ENGINE = 1, 3, 4
        fd = open_device()
        map_memory(fd, allocate(fd, 8192, VRAM | WRITABLE)[0])
        node = dict(line.split() for line in (NODES / "1/properties").open())
        pcie, xgmi = int(node["num_sdma_engines"]), int(node["num_sdma_xgmi_engines"])
        each = int(node["num_sdma_queues_per_engine"])
"""


def test_an_sdma_engine_is_chosen_by_its_id():
    script = """
        assert version(fd) == (1, 17)
        for engine in range(pcie + xgmi):
            create_queue(fd, BY_ENGINE, engine)
        assert error_of(create_queue, fd, BY_ENGINE, pcie + xgmi) == errno.EINVAL
        assert error_of(create_queue, fd, BY_ENGINE, 0xFFFFFFFF) == errno.EINVAL
        create_queue(fd, SDMA, 0xFFFFFFFF)  # As ROCr passes it.
    """
    assert "has no SDMA engine 4294967295" in run(QUEUES + script).stderr


def test_an_sdma_engine_has_only_so_many_queues():
    script = """
        first = [create_queue(fd, BY_ENGINE) for _ in range(each)]  # A missing id is 0.
        assert error_of(create_queue, fd, BY_ENGINE, 0) == errno.ENOMEM
        for kind, room in (SDMA, (pcie - 1) * each), (XGMI, xgmi * each):
            for _ in range(room):
                create_queue(fd, kind)
            assert error_of(create_queue, fd, kind) == errno.ENOMEM
        destroy_queue(fd, first[0])
        assert error_of(create_queue, fd, BY_ENGINE, 1) == errno.ENOMEM
        create_queue(fd, BY_ENGINE, 0)
    """
    assert "no free SDMA queue" in run(QUEUES + script).stderr


def test_percentages_and_priorities_have_limits():
    script = """
        queue = create_queue(fd, SDMA, percentage=0x100 | 100, priority=15)
        assert error_of(lambda: create_queue(fd, SDMA, percentage=101)) == errno.EINVAL
        assert error_of(lambda: create_queue(fd, SDMA, priority=16)) == errno.EINVAL
        for share, error in ((100, 15), 0), ((101, 0), errno.EINVAL), ((0, 16), errno.EINVAL):
            assert error_of(call, fd, 0x07, "Q4I", 1 << 40, queue, 4096, *share) == error
    """
    run(QUEUES + script)


IN_HOST_MEMORY = """
        import ctypes, mmap, time
        fd, start = open_device(), 1 << 40
        memory = mmap.mmap(-1, 8192)
        host = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        flags = 4 | WRITABLE | 1 << 30  # An executable user pointer.
        map_memory(fd, call(fd, 0x16, "QQQQII", start, 8192, 0, host, gpu_id(), flags)[2])
        places = start, start + 4096, start + 4104, 0
        call(fd, 0x02, "4Q6I3Q2I", *places, 4096, gpu_id(), {kind}, 100, 7, 0, 0, 0, 0, 0, 0)
        unmap = ctypes.CDLL(None).munmap
"""


def test_an_idle_queue_whose_memory_is_unmapped_does_no_harm():
    script = """
        assert unmap(ctypes.c_void_p(host), 8192) == 0
        time.sleep(0.3)
    """
    assert run(IN_HOST_MEMORY.format(kind=1) + script).stderr == ""


def test_work_on_a_ring_that_is_unmapped_is_a_memory_fault():
    script = """
        assert unmap(ctypes.c_void_p(host), 4096) == 0
        memory[4096] = 1
        time.sleep(1)
    """
    result = run(IN_HOST_MEMORY.format(kind=2) + script)
    assert "memory fault: the queue whose ring is at 0x10000000000 lies in" in result.stderr


def test_pc_sampling_is_refused_by_name():
    result = run('assert error_of(call, open_device(), 0x85, "32x") == errno.EOPNOTSUPP')
    assert result.stderr == "wavejit: PC sampling is not supported\n"


# Swaps a fresh buffer with one that was set, through a queue of its own, and reads one of them.
SWAP = r"""
#include <hip/hip_runtime.h>
#include <fcntl.h>
#include <fstream>
#include <sys/ioctl.h>
__global__ void decide(const int *in, int *out) { if (*in == 7) *out = 1; }
int main(int, char **argv) {
    int *buffers[2], *out;
    uint64_t *page;
    if (hipMalloc(&buffers[0], 8192) || hipMalloc(&buffers[1], 8192) || hipMalloc(&out, 4) ||
        hipHostMalloc(&page, 8192) || hipMemset(buffers[0], 0, 8192) || hipDeviceSynchronize())
        return 1;
    uint64_t ring = (uint64_t)page;
    uint32_t words[7] = {1 | 9 << 8, 8191};
    memset(page, 0, 8192);
    memcpy(words + 3, buffers, sizeof buffers);
    memcpy(page, words, sizeof words);
    page[512] = sizeof words;
    struct { uint64_t places[4]; uint32_t size, gpu_id, type, percentage, rest[10]; } queue =
        {{ring, ring + 4096, ring + 4104}, 4096, 0, 1, 100};
    std::ifstream("/sys/class/kfd/kfd/topology/nodes/1/gpu_id") >> queue.gpu_id;
    if (ioctl(open("/dev/kfd", O_RDWR), _IOWR('K', 2, queue), &queue))
        return 1;
    while (!__atomic_load_n(&page[513], __ATOMIC_ACQUIRE)) {}
    decide<<<1, 1>>>(buffers[atoi(argv[1])] + 2000, out);
    return hipDeviceSynchronize();
}
"""


def test_a_swap_exchanges_what_is_uninitialized(hip):
    program = hip.build(SWAP)
    hip.run(program, 1, options=["--check", "init"]).check()
    assert "uninitialized" in hip.run(program, 0, options=["--check", "init"]).stderr
