// Launches one tiny kernel, and accounts for what wavejit cost. See docs/performance.md.
#include "timed_calls.h"

#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

pid_t daemon_pid() {
    for (int fd = 3; fd < 4096; fd++) {
        ucred peer;
        socklen_t size = sizeof peer;
        if (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.pid != getpid())
            return peer.pid;
    }
    require(false, "finding the daemon");
    return 0;
}

// All that is resident, but for the files of libraries other than wavejit's.
double resident_bytes(pid_t pid) {
    char line[5000];
    snprintf(line, sizeof line, "/proc/%d/smaps", pid);
    FILE *smaps = fopen(line, "r");
    REQUIRE(smaps);
    long total = 0, kilobytes;
    for (bool counted = false; fgets(line, sizeof line, smaps);) {
        if (sscanf(line, "%*x-%lx", &kilobytes) == 1)
            counted = !strstr(line, ".so") || strstr(line, "libwavejit");
        else if (counted && sscanf(line, "Rss: %ld", &kilobytes) == 1)
            total += kilobytes;
    }
    fclose(smaps);
    return total * 1024.0;
}

double cores_while_idle() {
    clockid_t daemon;
    REQUIRE(!clock_getcpuclockid(daemon_pid(), &daemon));
    auto used = [&] { return seconds(CLOCK_PROCESS_CPUTIME_ID) + seconds(daemon); };
    sleep(1);
    double before = used(), start = seconds();
    sleep(5);
    return (used() - before) / (seconds() - start);
}

__global__ void answer(int *out) {
    *out = 42;
}

int main(int argc, char **argv) {
    double start = seconds();
    REQUIRE(argc == 2);
    if (!strcmp(argv[1], "main"))
        return printf("{\"now\": %f}\n", start) < 0;

    int *device, result;
    HIP(hipMalloc(&device, sizeof result));
    answer<<<1, 1>>>(device);
    HIP(hipMemcpy(&result, device, sizeof result, hipMemcpyDeviceToHost));
    REQUIRE(result == 42);
    if (!strcmp(argv[1], "idle"))
        return printf("{\"cores\": %g}\n", cores_while_idle()) < 0;

    printf("{\"seconds\": %g, \"in_calls\": %g, \"other_threads\": %g, ", seconds() - start,
           seconds_in_calls, seconds(CLOCK_PROCESS_CPUTIME_ID) - seconds(CLOCK_THREAD_CPUTIME_ID));
    malloc_trim(0); // HIP has run a compiler in this process, and freed its memory.
    printf("\"bytes\": %g}\n", resident_bytes(getpid()) + resident_bytes(daemon_pid()));
}
