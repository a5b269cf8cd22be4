// printf from divergent lanes of several workgroups gives the lines that the host formats.
#include "check.h"

#include <unistd.h>

#define LINE(i)                                                                                    \
    "%03u %d %#llx %.3f %s %c\n", i, -int(i), 0x123456789ull * i, i / 7.0, i % 2 ? "odd" : "even", \
        'a' + i % 26

__global__ void speak() {
    unsigned i = global_id();
    if (i % 5 == 0)
        printf(LINE(i));
}

int main() {
    FILE *captured = tmpfile();
    int terminal = dup(STDOUT_FILENO);
    dup2(fileno(captured), STDOUT_FILENO);
    speak<<<3, 100>>>();
    HIP(hipDeviceSynchronize());
    fflush(stdout);
    dup2(terminal, STDOUT_FILENO);

    REQUIRE(fseek(captured, 0, SEEK_SET) == 0);
    std::vector<int> seen(300);
    for (char got[100], want[100]; fgets(got, sizeof got, captured);) {
        unsigned i = atoi(got);
        snprintf(want, sizeof want, LINE(i));
        require(i < 300 && !strcmp(got, want), "comparing a line", __LINE__, got);
        seen[i]++;
    }
    expect("lines", seen, tabulate(300, [](unsigned i) { return int(i % 5 == 0); }));
    return finish();
}
