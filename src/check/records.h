// What the processes of a watched run tell the command that supervises them.
//
// The run has a folder, with its settings, a journal for each process, and copies of the code
// objects that the journals name. A journal is mapped by both sides and only grows, so counts can
// rise in place, and a process that crashes loses nothing. Both sides are the same build.
#pragma once

#include "exec/kernel_code.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define WJ_RUN_VARIABLE "WAVEJIT_RUN_DIR"
#define WJ_SETTINGS_NAME "settings"
#define WJ_JOURNAL_PREFIX "journal-"
// The command's argument that turns an offset in a code object into source lines. A wj_lane_record
// may come before the object.
#define WJ_LOCATE_ARGUMENT "--locate-for-library"
// And the one that lists a code object's wj_subscript_records.
#define WJ_SUBSCRIPTS_ARGUMENT "--subscripts-for-library"
// The one that lists its wj_line_points for FILE:LINE.
#define WJ_POINTS_ARGUMENT "--points-for-library"
// The one that says anything if a call is at FILE:LINE. It reads an offset and a path for each.
#define WJ_CALLS_ARGUMENT "--calls-for-library"
enum { WJ_ANSWER_SECONDS = 20 }; // Then both sides give up.
// Patterns for the files whose frames are not the program's.
#define WJ_RUNTIME_LIBRARIES                                                                       \
    "/libwavejit.so\n/libamdhip64.so\n/libamdocl64.so\n/libhsa-runtime64.so\n"
#define WJ_LARGEST_JOURNAL (UINT64_C(1) << 32)

typedef enum {
    WJ_CHECK_MEMORY = 1,
    WJ_CHECK_RACE = 2,
    WJ_CHECK_WAITCNT = 4,
    WJ_CHECK_INIT = 8,
    WJ_CHECK_HAZARD = 16,
    WJ_CHECK_ALL = 31,
    WJ_CHECK_NAN = 32,
    WJ_ANY_CHECK = 63,
    WJ_WATCH_PROFILE = 64,
    WJ_WATCH_COVERAGE = 128,
    // A check asks for these in the kernels that need them.
    WJ_WATCH_IN_FLIGHT = 256, // waitcnt
    WJ_WATCH_SUSPECTS = 512,  // hazard
    WJ_WATCH_BOUNDS = 1024,   // memory
    WJ_WATCH_LINES = 2048,    // --print-at
    WJ_WATCH_WRITES = 4096,   // --watch
    // These are no settings of a run.
    WJ_WATCH_DEBUGGER = 8192,
    WJ_WATCH_CALLS = 16384, // So that the variables of each can be found.
    WJ_WATCH_REGISTERS = 32768,
} wj_watch_flag;

enum { WJ_MOST_LOOKS = 8, WJ_LONGEST_PLACE = 1024 };

// What --watch names: some bytes from an address, or of each allocation that a line makes.
typedef struct {
    char line[WJ_LONGEST_PLACE]; // FILE:LINE, or empty.
    uint64_t start, bytes;
} wj_watched_bytes;

typedef struct {
    uint32_t first[3], last[3];
} wj_work_items;

// Each list has up to WJ_MOST_LOOKS.
typedef struct {
    unsigned line_count, watch_count, item_count;
    char lines[WJ_MOST_LOOKS][WJ_LONGEST_PLACE]; // FILE:LINE
    wj_watched_bytes watches[WJ_MOST_LOOKS];
    wj_work_items items[WJ_MOST_LOOKS]; // With none, all are chosen.
    uint32_t limit;                     // For each line and watch, in a process.
} wj_looks;

// How far a line or a watch has come in any process, in this order.
typedef enum {
    WJ_LOOK_UNKNOWN,
    WJ_LOOK_IS_NEAR,    // The file is known, or the allocation is too short.
    WJ_LOOK_HAS_TARGET, // Code, or an allocation.
    WJ_LOOK_SHOWN,
    WJ_LOOK_CUT_SHORT,
} wj_look_progress;

typedef struct {
    uint32_t watches; // A set of wj_watch_flag.
    bool lists_leaks;
    bool traces;
    wj_looks looks;
    uint64_t timeout;   // In nanoseconds, or 0.
    char kernels[4096]; // Patterns, each ended by a line feed. With none, all kernels are watched.
} wj_run_settings;

// X(name, patterns for the files that allocate, the unit in which they then do, how to turn it off)
#define WJ_KNOWN_POOLS(X)                                                                          \
    X("PyTorch", "/libc10_hip.so\n", 2 << 20, "--no-pools turns it off")                           \
    X("XLA", "/xla_rocm_plugin.so\n", 1 << 20, "--no-pools turns it off")                          \
    X("CuPy", "/cupy/cuda/memory.\n", 512, "cupy.cuda.set_allocator(None) turns it off")

// X(name, a variable, and the value with which it does without)
#define WJ_POOL_SWITCHES(X)                                                                        \
    X("PyTorch", "PYTORCH_NO_CUDA_MEMORY_CACHING", "1")                                            \
    X("PyTorch", "PYTORCH_NO_HIP_MEMORY_CACHING", "1")                                             \
    X("XLA", "XLA_PYTHON_CLIENT_ALLOCATOR", "platform")

typedef struct {
    _Atomic uint64_t used;  // Bytes, with this header.
    _Atomic uint64_t lost;  // Records for which there was no room.
    atomic_uint censuses;   // The supervisor adds one to ask where running kernels stand.
    atomic_bool has_chosen; // A kernel has matched the filter.
    atomic_uint pools;      // A bit for each of WJ_KNOWN_POOLS that seems to be on.
    _Atomic uint8_t looks[2 * WJ_MOST_LOOKS]; // A wj_look_progress for each line, then each watch.
    int32_t pid;
    char program[16];
} wj_journal_header;

typedef enum {
    WJ_RECORD_TEXT,
    WJ_RECORD_FINDING,
    WJ_RECORD_SPAN,
    WJ_RECORD_BLOCK,
    WJ_RECORD_TRAFFIC,
    WJ_RECORD_STACK,
    WJ_RECORD_COVERAGE,
    WJ_RECORD_LANE,
} wj_record_kind;

typedef struct {
    uint32_t size; // With this header; a multiple of 8.
    uint32_t kind;
} wj_record;

// Where a string starts in the journal, or 0.
typedef uint32_t wj_text;

typedef struct {
    uint64_t offset; // The address that the file's symbols and debug information use.
    wj_text file;    // Of a code object, a program or a library. It may be missing.
    wj_text symbol;  // "name+0xoffset", for when the file cannot say.
} wj_code_place;

// Calls, from the innermost out. Like a string, it is known by where it starts, or 0.
typedef uint32_t wj_stack;

typedef struct {
    wj_record record;
    wj_text script; // As in check/host_stack.h.
    uint32_t count;
    wj_code_place calls[];
} wj_stack_record;

// An instruction that the source makes an element of a private array.
typedef struct {
    uint64_t offset;      // In the code object.
    uint32_t start, size; // Of the array, within its function's frame.
    int16_t frame;        // The scalar register that says where the frame is, or -1 if at 0.
    bool is_scaled;       // That counts the bytes of all lanes.
    bool is_store;
    bool may_be_spill; // As a large frame's spills look the same.
    char name[43];
} wj_subscript_record;

// Where a line begins, in one copy of its function. One of offset 0 says only that the file is
// there.
typedef struct {
    uint64_t offset;
    uint64_t kernel_start, kernel_end; // Zeros if the function is not a kernel.
} wj_line_point;

enum { WJ_LANE_SCALARS = 106, WJ_LANE_VECTORS = 512, WJ_MOST_PRIVATE_BYTES = 128 << 10 };

// What one work-item's variables are found from. Offsets are in its code object.
typedef struct wj_lane_record {
    wj_record record;
    uint64_t kernel;
    uint64_t private_aperture;
    uint32_t target, lanes, lane;
    uint32_t line; // If not 0, only the function that is at this line is wanted.
    bool has_registers, scales_stack;
    uint32_t depth;
    struct { // From the innermost out. The last is the kernel's, if its calls were followed.
        uint64_t offset;
        uint32_t stack_pointer; // At its entry.
    } frames[WJ_MOST_CALLS + 1];
    uint32_t scalars[WJ_LANE_SCALARS], vectors[WJ_LANE_VECTORS];
    uint8_t private_memory[];
} wj_lane_record;

// Those from SNAPSHOT on are no faults, and are not counted.
// X(name, id, check, description)
#define WJ_FINDING_KINDS(X)                                                                        \
    X(OUT_OF_BOUNDS, "out-of-bounds", "memory", "An access outside every allocation")              \
    X(USE_AFTER_FREE, "use-after-free", "memory", "An access to memory that has been freed")       \
    X(USE_BEFORE_ALLOCATION, "use-before-allocation", "memory",                                    \
      "An access to a pool's block before its stream has allocated it")                            \
    X(LDS_OVERRUN, "lds-overrun", "memory", "An access past the workgroup's LDS")                  \
    X(SCRATCH_OVERRUN, "scratch-overrun", "memory", "An access past a private array or memory")    \
    X(ARGUMENT_OVERRUN, "argument-overrun", "memory", "An access past the kernel's arguments")     \
    X(LEAK, "leak", "memory", "Device memory that was never freed")                                \
    X(LDS_RACE, "lds-race", "race", "Two waves use LDS with nothing to order them")                \
    X(GLOBAL_RACE, "global-race", "race",                                                          \
      "Two waves, copies or the host use memory with nothing to order them")                       \
    X(DIVERGENT_BARRIER, "divergent-barrier", "race", "A barrier that only some waves reach")      \
    X(MISSING_WAIT, "missing-waitcnt", "waitcnt",                                                  \
      "Data is used before the wait that completes it")                                            \
    X(UNINITIALIZED, "uninitialized", "init", "A value that was never written decides something")  \
    X(MISSING_WAIT_STATE, "missing-wait-state", "hazard",                                          \
      "An instruction follows another sooner than hardware allows")                                \
    X(UNALLOCATED_REGISTER, "unallocated-register", "hazard",                                      \
      "A register beyond those of the kernel")                                                     \
    X(UNSUPPORTED_ATOMIC, "unsupported-atomic", "hazard",                                          \
      "An atomic on memory that does not support it")                                              \
    X(NOT_FINITE, "not-finite", "nan",                                                             \
      "A NaN or an infinity is made of finite values, and stored")                                 \
    X(FAULT, "fault", "fault", "A fault or trap that stopped a kernel")                            \
    X(TIMEOUT, "timeout", "timeout", "A kernel that ran for longer than the limit")                \
    X(SNAPSHOT, "snapshot", "snapshot", "Where a running kernel's waves stand")                    \
    X(PRINT, "print", "print", "A work-item has come to a line of --print-at")                     \
    X(WRITE, "write", "watch", "A work-item writes what --watch names")

typedef enum {
#define X(name, id, check, description) WJ_FINDING_##name,
    WJ_FINDING_KINDS(X)
#undef X
        WJ_FINDING_KIND_COUNT
} wj_finding_kind;

// Compilers merge the last store of an early return with the kernel's last. So a barrier whose only
// sign of divergence is this action counts only if debug information gives the store one line.
#define WJ_DESERTERS_WRITE "write without that wait"
// It begins the action of an access that was in flight when another met it.
#define WJ_STILL_BEING "still being "
// A read of LDS at 1 MiB or above, where hardware gives zero.
#define WJ_FAR_READ "far read"

// What a wave did, or where it stands. A copy or the host has only an action and `launch`.
typedef struct {
    wj_code_place code;
    wj_stack calls, launch;
    uint32_t variables; // Where a wj_lane_record starts, or 0.
    wj_text action;
    wj_text kernel;
    wj_text instruction;
    uint32_t workgroup[3];
    int32_t wave, lane; // -1 if there is no single one.
} wj_side_record;

typedef struct {
    wj_record record;
    _Atomic uint64_t count;
    uint64_t address;
    uint64_t allocation_base, allocation_size; // Zeros if there is none.
    wj_code_place flag_read;                   // Or zeros.
    wj_stack made, freed;
    uint32_t kind;
    wj_text message, advice;
    wj_text if_named, unless_named; // As in check/findings.h.
    int32_t gpu;
    uint32_t side_count;
    wj_side_record sides[];
} wj_finding_record;

typedef enum { WJ_SPAN_KERNEL, WJ_SPAN_COPY, WJ_SPAN_FILL, WJ_SPAN_WAIT } wj_span_kind;

typedef struct {
    wj_record record;
    uint64_t start;
    _Atomic uint64_t end; // 0 while it runs.
    uint64_t queue;
    uint64_t bytes;
    uint32_t kind;
    uint32_t gpu;
    wj_text name;
    uint32_t grid[3], workgroup[3];
    uint32_t waves; // In a whole workgroup.
} wj_span_record;

// A run of instructions, all under one EXEC mask.
typedef struct {
    wj_record record;
    _Atomic uint64_t executions, active_lanes;
    wj_code_place code;
    wj_text kernel;
    uint32_t target, lanes;
    uint32_t word_count;
    uint32_t words[];
} wj_block_record;

// X(name): what the executions of one memory instruction add up to. First come bytes. Then the
// lines that were touched, and those that the bytes would fill. Conflicts are the extra passes.
// clang-format off
#define WJ_TRAFFIC_COUNTS(X)                                                                       \
    X(global_read) X(global_written) X(lds_read) X(lds_written) X(scratch_read) X(scratch_written) \
    X(cache_lines) X(fewest_cache_lines)                                                           \
    X(lds_passes) X(bank_conflicts)
// clang-format on

typedef struct {
#define X(name) _Atomic uint64_t name;
    WJ_TRAFFIC_COUNTS(X)
#undef X
} wj_traffic;

typedef struct {
    wj_record record;
    wj_traffic counts;
    wj_code_place code;
    wj_text kernel;
} wj_traffic_record;

typedef enum {
    WJ_COVERS_CODE,    // Up to so many bytes have run, as far as the next change of EXEC.
    WJ_COVERS_OUTCOME, // The branch has gone this way.
    WJ_COVERS_FILE,    // The process has this file of the host's, which may hold more code.
} wj_coverage_kind;

typedef struct {
    wj_record record;
    wj_code_place code;
    uint32_t what, number;
} wj_coverage_record;
