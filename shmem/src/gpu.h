// Everything that the library asks of HIP.
#pragma once
#include <rocshmem/layout.h>

extern rocshmemx_state_t wj_state;
// The host's own calls run on this, in order.
extern hipStream_t wj_stream;

// Sets up the current device for wj_state's PE and heap size. With peers, `handle` gets the heap's.
bool wj_gpu_open(const char *call, hipIpcMemHandle_t *handle);
bool wj_gpu_attach(const char *call, int pe, hipIpcMemHandle_t handle);
// Once all peers are attached.
bool wj_gpu_load_kernels(const char *call);
void wj_gpu_detach(void);
void wj_gpu_close(void);

// Copies a state to the one in a program's translation unit, or in a module.
bool wj_gpu_publish(const char *call, const void *symbol, const rocshmemx_state_t *state);
bool wj_gpu_publish_module(const char *call, hipModule_t module, hipStream_t stream);

bool wj_gpu_wait_for_device(const char *call);
bool wj_gpu_wait_for_stream(const char *call);
// These two are complete when they return.
bool wj_gpu_fill(const char *call, void *start, int byte, size_t size);
uint64_t wj_gpu_atomic(const char *call, int operation, void *at, int size, uint64_t operand,
                       uint64_t expected);

// These only queue their work.
bool wj_gpu_copy(const char *call, void *to, const void *from, size_t bytes, hipStream_t stream);
bool wj_gpu_signal(const char *call, int operation, void *at, uint64_t value, hipStream_t stream);
bool wj_gpu_wait(const char *call, const uint64_t *word, int cmp, uint64_t value,
                 hipStream_t stream);
bool wj_gpu_barrier(const char *call, rocshmemx_team_t team, hipStream_t stream);
bool wj_gpu_contribute(const char *call, rocshmemx_collective_t work, hipStream_t stream);
// Puts what the host has queued before the stream's later work.
bool wj_gpu_follow_host(const char *call, hipStream_t stream);
