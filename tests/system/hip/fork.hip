// Children from before the first HIP call use the GPU; later ones exit or exec, harmlessly.
#include "stir.h"

#include <sys/wait.h>
#include <unistd.h>

int use_gpu(unsigned seed) {
    auto values = random_words(5000, seed);
    Buffer<unsigned> buffer(values);
    stir_on_gpu(buffer.data, buffer.count, seed);
    return expect("values", buffer.read(), stirred(values, seed)) >= 0;
}

template <class F> pid_t spawn(F child) {
    pid_t pid = fork();
    if (pid == 0)
        _exit(child());
    return pid;
}

bool succeeded(pid_t pid) {
    int status;
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

int main(int argc, char **argv) {
    if (argc > 1)
        return use_gpu(1);
    pid_t early = spawn([] { return use_gpu(2); });
    auto values = random_words(50000);
    Buffer<unsigned> kept(values);
    stir_on_gpu(kept.data, kept.count, 3);
    REQUIRE(succeeded(spawn([] { return 0; })));
    REQUIRE(succeeded(spawn([&] { return execl(argv[0], argv[0], "again", nullptr); })));
    REQUIRE(succeeded(early));
    REQUIRE(wait(nullptr) == -1);
    stir_on_gpu(kept.data, kept.count, 4);
    expect("the parent's values", kept.read(), stirred(stirred(values, 3), 4));
    return finish();
}
