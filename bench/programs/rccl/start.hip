// Two ranks start, and make one all-reduce. Each says what wavejit cost; see docs/performance.md.
#include "../timed_calls.h"

#include <atomic>
#include <csignal>
#include <glob.h>
#include <rccl/rccl.h>
#include <string>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define RCCL(call) require((call) == ncclSuccess, #call)

struct Shared {
    ncclUniqueId id;
    std::atomic<bool> ready;
    double done[2], own[2];
};

std::string first_line(const std::string &path) {
    char line[256] = "";
    if (FILE *file = fopen(path.c_str(), "r")) {
        REQUIRE(fgets(line, sizeof line, file));
        fclose(file);
    }
    return line;
}

double seconds_of_wavejit_threads() {
    glob_t threads;
    REQUIRE(!glob("/proc/self/task/*/", 0, nullptr, &threads));
    double total = 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        std::string folder = threads.gl_pathv[i];
        if (first_line(folder + "comm").rfind("wavejit-", 0) == 0)
            total += std::stod(first_line(folder + "schedstat")) / 1e9;
    }
    globfree(&threads);
    REQUIRE(total > 0);
    return total;
}

void run_rank(int rank, Shared *shared) {
    ncclComm_t communicator;
    int *device, value = rank + 20;
    HIP(hipSetDevice(rank));
    if (rank == 0) {
        RCCL(ncclGetUniqueId(&shared->id));
        shared->ready = true;
    }
    while (!shared->ready)
        usleep(1000);
    RCCL(ncclCommInitRank(&communicator, 2, shared->id, rank));
    HIP(hipMalloc(&device, sizeof value));
    HIP(hipMemcpy(device, &value, sizeof value, hipMemcpyHostToDevice));
    RCCL(ncclAllReduce(device, device, 1, ncclInt, ncclSum, communicator, nullptr));
    HIP(hipMemcpy(&value, device, sizeof value, hipMemcpyDeviceToHost));
    REQUIRE(value == 41);
    shared->done[rank] = seconds();
    shared->own[rank] = seconds_in_calls;
    shared->own[rank] += seconds_of_wavejit_threads();
    RCCL(ncclCommDestroy(communicator));
}

int main(int argc, char **) {
    double start = seconds();
    if (argc > 1)
        return printf("{\"now\": %f}\n", start) < 0;
    auto *shared = static_cast<Shared *>(
        mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    for (int rank : {0, 1}) {
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            run_rank(rank, shared);
            return 0;
        }
    }
    for (int rank = 0, status; rank < 2; rank++)
        REQUIRE(wait(&status) > 0 && status == 0);
    printf("{\"seconds\": %g, \"own\": %g}\n", std::max(shared->done[0], shared->done[1]) - start,
           std::max(shared->own[0], shared->own[1]));
}
