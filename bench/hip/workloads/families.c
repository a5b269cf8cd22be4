#include "../../opencl/workload.h"

extern const workload quantised_workloads[], row_workloads[], attention_workloads[],
    fft_workloads[], sort_workloads[], neighbour_workloads[], atomic_workloads[];

const workload *const families[] = {
    quantised_workloads, row_workloads,       attention_workloads, fft_workloads,
    sort_workloads,      neighbour_workloads, atomic_workloads,    NULL,
};
