#include "../workload.h"

extern const workload streaming_workloads[], matrix_workloads[], particle_workloads[],
    stencil_workloads[], collective_workloads[], divergent_workloads[], hash_workloads[],
    transcendental_workloads[], sparse_workloads[];

const workload *const families[] = {
    streaming_workloads,  matrix_workloads,
    particle_workloads,   stencil_workloads,
    collective_workloads, divergent_workloads,
    hash_workloads,       transcendental_workloads,
    sparse_workloads,     NULL,
};
