// Asks whether the process has HIP, which it has not.
#include <dlfcn.h>
#include <stddef.h>

int main(void) {
    return dlsym(NULL, "hipDeviceSynchronize") != NULL;
}
