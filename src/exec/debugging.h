// What a debugger asks of the GPUs, and what a wave keeps for it. docs/debugger.md has the design.
#pragma once

#include "exec/launch.h"
#include "target/device.h"

#include <stdatomic.h>

enum { WJ_ADDRESS_WATCHES = 4 };

// KFD's exceptions, each as the bit that stands for it.
#define WJ_EXCEPTION(code) (UINT64_C(1) << ((code) - 1))
enum {
    WJ_EC_WAVE_ABORT = 1,
    WJ_EC_WAVE_TRAP = 2,
    WJ_EC_ILLEGAL_INSTRUCTION = 4,
    WJ_EC_MEMORY_VIOLATION = 5,
    WJ_EC_APERTURE_VIOLATION = 6,
    WJ_EC_BAD_DIMENSIONS = 16,
    WJ_EC_BAD_LDS_SIZE = 17,
    WJ_EC_BAD_CODE = 18,
    WJ_EC_BAD_PACKET = 20,
    WJ_EC_BAD_WORKGROUP_SIZE = 21,
    WJ_EC_BAD_REGISTERS = 22,
    WJ_EC_BAD_VENDOR_PACKET = 23,
    WJ_EC_QUEUE_NEW = 31,
    WJ_EC_PROCESS_RUNTIME = 48,
};

// The operands of s_trap, from LLVM's "Trap Handler ABI".
enum { WJ_BREAKPOINT = 1, WJ_ABORT_TRAP = 2, WJ_DEBUG_TRAP = 3 };
enum { WJ_TRAP_BYTES = 4 };

// KFD's numbers.
typedef enum { WJ_LAUNCH_NORMALLY, WJ_LAUNCH_HALTED, WJ_LAUNCH_STEPPING = 3 } wj_launch_mode;

enum { WJ_ON_LOAD = 1, WJ_ON_STORE = 2, WJ_ON_ATOMIC = 4 };

typedef struct {
    uint64_t address, bytes;
    atomic_uint accesses; // A set of those above, which is empty while it is free.
} wj_address_watch;

typedef struct {
    atomic_bool steps; // Kernels run an instruction at a time.
    atomic_bool halts; // A wave that traps waits for the debugger.
    atomic_uint launch_mode;
    atomic_bool heeds_watches; // New waves do.
    wj_address_watch watches[WJ_MAX_GPUS][WJ_ADDRESS_WATCHES];
} wj_debugging_state;

extern wj_debugging_state wj_debugging;

// Why a wave has trapped. Each address watch has one of the first bits.
typedef enum {
    WJ_TRAPPED_AFTER_STEP = WJ_ADDRESS_WATCHES,
    WJ_TRAPPED_ON_PAGE,
    WJ_TRAPPED_ON_ADDRESS,
    WJ_TRAPPED_ON_ILLEGAL,
    WJ_TRAPPED_ON_PURPOSE, // By s_trap.
    WJ_TRAP_CAUSES,
} wj_trap_cause;

typedef struct wj_debugged_wave {
    uint64_t pc;
    uint32_t workgroup[3];
    bool is_halted, steps, heeds_watches;
    unsigned causes; // A bit for each, since it was last saved.
    uint8_t trap_id;
    uint64_t trapped_at;
    bool has_fault; // Which ends the queue if the debugger passes it on.
    wj_fault fault;

    // For gpu/context_save.c.
    bool has_been_saved;
    uint32_t ttmps[16]; // Apart from those that the kernel sees.
    uint32_t exception_flags;
    uint8_t *own_scratch; // While it uses a slot of exec/scratch_slots.h instead.
} wj_debugged_wave;
