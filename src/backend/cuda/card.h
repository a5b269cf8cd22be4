// The NVIDIA card of this process, which all its emulated GPUs share. It is the first that
// CUDA_VISIBLE_DEVICES leaves.
#pragma once

#include "backend/cuda/library.h"

#include <stdbool.h>

typedef struct {
    char name[96];
    int device;
    int major, minor; // Its compute capability.
    int driver_version;
    int multiprocessors;
    int shared_bytes; // The most that a block may have.
} wj_card_facts;

// Returns NULL, or why there is none to use, which the caller frees.
char *wj_card_find(wj_card_facts *facts);
// Likewise, but it ends the program with that as its message.
wj_card_facts wj_card_require(void);

// Makes the first context, once. Says false in a process that must keep to the CPU.
bool wj_card_open(void);
// Why this process must, or NULL.
const char *wj_card_excuse(void);
void wj_card_note_xnack(bool is_on);
// NULL unless it is open.
const wj_card_facts *wj_card(void);
void wj_card_forget_after_fork(void);
// From here on, the process has an excuse.
void wj_card_retire(void);

// Loading a module waits for all the kernels of its context, which may be waiting for that very
// module. So there can be several. They share their memory, and the card takes them in turns.
enum { WJ_MOST_CONTEXTS = 8 };

// Calls of CUDA go between these. Only one thread may enter a context that is not yet made.
void wj_card_enter(unsigned context);
void wj_card_leave(void);

// These need a context. They use the calling thread's stream, and wait for no kernel. The first
// gives 0 if the card is full.
wj_card_address wj_card_allocate(uint64_t size);
void wj_card_free(wj_card_address address);
// Host memory that the card can reach.
void *wj_card_allocate_host(uint64_t size, wj_card_address *address);
