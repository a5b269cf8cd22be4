// Where the host's thread stood when it allocated, freed or launched something.
#pragma once

enum { WJ_HOST_FRAMES = 64 };

// Equal stacks are one object, which lasts as long as the process.
typedef struct wj_host_stack {
    const char *script; // Python's frames, as python_frames.h writes them, or NULL.
    // Return addresses, ended by NULL. With a script, they end where its interpreter begins.
    void *frames[WJ_HOST_FRAMES + 1];
} wj_host_stack;

const wj_host_stack *wj_host_stack_here(void);
// For a signal handler: that of the instruction which was interrupted.
const wj_host_stack *wj_host_stack_at(void *instruction);
