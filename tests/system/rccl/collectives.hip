// Runs RCCL's collectives, and compares every element with its definition.
//
// usage: collectives RANKS each|one BYTES,BYTES,... [NAME...]
//
// `each` is one process for each GPU, and `one` is one for all. A size is that of a rank's larger
// buffer, rounded up so that each rank has an element of it.
#include "../hip/check.h"

#include <csignal>
#include <rccl/rccl.h>
#include <string>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define RCCL(call) require((call) == ncclSuccess, #call, __LINE__)

// Words after each output, which must stay as they were.
const size_t guard_words = 64;
const uint32_t untouched = 0xa5a5a5a5;

struct Rank {
    int index;
    ncclComm_t communicator;
    hipStream_t stream;
    uint32_t *in, *out;
};

// One collective at one size. Its salt keeps data that an earlier one left from passing.
struct Job {
    int ranks;
    size_t count, part; // In words; `count` is `ranks` parts where a collective divides it.
    uint32_t salt;
    bool reals;

    int root() const {
        return int(salt % ranks);
    }
    // Reals are small whole numbers, whose sum is exact in any order.
    uint32_t number(int rank, size_t i) const {
        return mix(uint32_t(i) + salt * 0x9e3779b9 + rank * 0x3c6ef372) >> (reals ? 16 : 0);
    }
    uint32_t encode(uint32_t number) const {
        return reals ? bits_as<uint32_t>(float(number)) : number;
    }
    uint32_t input(int rank, size_t i) const {
        return encode(number(rank, i));
    }
    uint32_t sum(size_t i) const {
        uint32_t total = 0;
        for (int rank = 0; rank < ranks; rank++)
            total += number(rank, i);
        return encode(total);
    }
    ncclDataType_t type() const {
        return reals ? ncclFloat : ncclUint32;
    }
};

using Words = std::vector<uint32_t>;

struct Collective {
    std::string name;
    bool divides;
    void (*start)(const Job &, const Rank &);
    Words (*output)(const Job &, int rank);
};

const Collective collectives[] = {
    {"all-reduce", false,
     [](const Job &j, const Rank &r) {
         RCCL(ncclAllReduce(r.in, r.out, j.count, j.type(), ncclSum, r.communicator, r.stream));
     },
     [](const Job &j, int) { return tabulate(j.count, [&](size_t i) { return j.sum(i); }); }},
    {"broadcast", false,
     [](const Job &j, const Rank &r) {
         RCCL(ncclBroadcast(r.in, r.out, j.count, j.type(), j.root(), r.communicator, r.stream));
     },
     [](const Job &j, int) {
         return tabulate(j.count, [&, root = j.root()](size_t i) { return j.input(root, i); });
     }},
    {"reduce", false,
     [](const Job &j, const Rank &r) {
         RCCL(ncclReduce(r.in, r.out, j.count, j.type(), ncclSum, j.root(), r.communicator,
                         r.stream));
     },
     [](const Job &j, int rank) {
         return tabulate(rank == j.root() ? j.count : 0, [&](size_t i) { return j.sum(i); });
     }},
    {"all-gather", true,
     [](const Job &j, const Rank &r) {
         RCCL(ncclAllGather(r.in, r.out, j.part, j.type(), r.communicator, r.stream));
     },
     [](const Job &j, int) {
         return tabulate(j.count, [&](size_t i) { return j.input(int(i / j.part), i % j.part); });
     }},
    {"reduce-scatter", true,
     [](const Job &j, const Rank &r) {
         RCCL(ncclReduceScatter(r.in, r.out, j.part, j.type(), ncclSum, r.communicator, r.stream));
     },
     [](const Job &j, int rank) {
         return tabulate(j.part, [&](size_t i) { return j.sum(rank * j.part + i); });
     }},
    {"all-to-all", true,
     [](const Job &j, const Rank &r) {
         RCCL(ncclAllToAll(r.in, r.out, j.part, j.type(), r.communicator, r.stream));
     },
     [](const Job &j, int rank) {
         return tabulate(j.count, [&](size_t i) {
             return j.input(int(i / j.part), rank * j.part + i % j.part);
         });
     }},
    {"send-receive", false,
     [](const Job &j, const Rank &r) {
         int next = (r.index + 1) % j.ranks, last = (r.index + j.ranks - 1) % j.ranks;
         RCCL(ncclSend(r.in, j.count, j.type(), next, r.communicator, r.stream));
         RCCL(ncclRecv(r.out, j.count, j.type(), last, r.communicator, r.stream));
     },
     [](const Job &j, int rank) {
         int last = (rank + j.ranks - 1) % j.ranks;
         return tabulate(j.count, [&](size_t i) { return j.input(last, i); });
     }},
};

void run(const Collective &collective, const Job &job, const std::vector<Rank> &mine) {
    Words words(job.count + guard_words);
    size_t bytes = words.size() * sizeof words[0];
    for (const Rank &rank : mine) {
        HIP(hipSetDevice(rank.index));
        std::fill(words.begin(), words.end(), untouched);
        HIP(hipMemcpy(rank.out, words.data(), bytes, hipMemcpyHostToDevice));
        for (size_t i = 0; i < job.count; i++)
            words[i] = job.input(rank.index, i);
        HIP(hipMemcpy(rank.in, words.data(), bytes, hipMemcpyHostToDevice));
    }
    RCCL(ncclGroupStart());
    for (const Rank &rank : mine)
        collective.start(job, rank);
    RCCL(ncclGroupEnd());
    for (const Rank &rank : mine) {
        HIP(hipSetDevice(rank.index));
        HIP(hipStreamSynchronize(rank.stream));
        HIP(hipMemcpy(words.data(), rank.out, bytes, hipMemcpyDeviceToHost));
        Words want = collective.output(job, rank.index);
        want.resize(words.size(), untouched);
        std::string what = collective.name + " of " + std::to_string(job.count) +
                           " words, at rank " + std::to_string(rank.index);
        expect(what.c_str(), words, want);
    }
}

struct Plan {
    int ranks;
    std::vector<size_t> sizes;
    std::vector<std::string> names;
};

void run_all(const Plan &plan, std::vector<Rank> mine) {
    size_t room = *std::max_element(plan.sizes.begin(), plan.sizes.end()) +
                  (plan.ranks + guard_words) * sizeof(uint32_t);
    for (Rank &rank : mine) {
        HIP(hipSetDevice(rank.index));
        HIP(hipStreamCreate(&rank.stream));
        HIP(hipMalloc(&rank.in, room));
        HIP(hipMalloc(&rank.out, room));
    }
    uint32_t salt = 0;
    for (const Collective &collective : collectives) {
        auto &names = plan.names;
        if (!names.empty() && !std::count(names.begin(), names.end(), collective.name))
            continue;
        bool reals = false;
        for (size_t size : plan.sizes) {
            size_t count = size / sizeof(uint32_t), part = (count + plan.ranks - 1) / plan.ranks;
            count = collective.divides ? part * plan.ranks : count;
            run(collective, {plan.ranks, count, part, ++salt, reals = !reals}, mine);
        }
        for (const Rank &rank : mine)
            if (!failures)
                printf("rank %d: %s is right\n", rank.index, collective.name.c_str());
        fflush(stdout);
    }
}

int one_process(const Plan &plan) {
    std::vector<ncclComm_t> communicators(plan.ranks);
    RCCL(ncclCommInitAll(communicators.data(), plan.ranks, nullptr));
    run_all(plan,
            tabulate(plan.ranks, [&](int i) { return Rank{i, communicators[i], {}, {}, {}}; }));
    for (ncclComm_t communicator : communicators)
        RCCL(ncclCommDestroy(communicator));
    return finish();
}

struct Meeting {
    ncclUniqueId id;
    std::atomic<bool> ready;
    std::atomic<int> finished;
};

int one_rank(const Plan &plan, int index, Meeting *meeting) {
    Rank rank = {index, {}, {}, {}, {}};
    HIP(hipSetDevice(index));
    if (index == 0) {
        RCCL(ncclGetUniqueId(&meeting->id));
        meeting->ready = true;
    }
    while (!meeting->ready)
        usleep(1000);
    RCCL(ncclCommInitRank(&rank.communicator, plan.ranks, meeting->id, index));
    run_all(plan, {rank});
    // A kernel can end before its last data is sent, and RCCL 5 would drop that data.
    for (meeting->finished++; meeting->finished < plan.ranks;)
        usleep(1000);
    RCCL(ncclCommDestroy(rank.communicator));
    return finish();
}

int process_each(const Plan &plan) {
    void *meeting =
        mmap(nullptr, sizeof(Meeting), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int index = 0; index < plan.ranks; index++) {
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL); // The others would wait for ever for one that fails.
            return one_rank(plan, index, static_cast<Meeting *>(meeting));
        }
    }
    for (int index = 0, status; index < plan.ranks; index++)
        REQUIRE(wait(&status) > 0 && status == 0);
    return 0;
}

int main(int argc, char **argv) {
    REQUIRE(argc >= 4);
    Plan plan = {std::stoi(argv[1]), {}, {argv + 4, argv + argc}};
    for (char *size = strtok(argv[3], ","); size; size = strtok(nullptr, ","))
        plan.sizes.push_back(std::stoul(size));
    return std::string(argv[2]) == "one" ? one_process(plan) : process_each(plan);
}
