// The settings, one row each: ROW(KIND, field, variable, option, more members of wj_setting...).
// A row gives the field of wj_settings(), the checks, the command's option and its line of help.
// docs/command.md needs a line too.
//
// The folders through which processes find one another are not here, since the library needs them
// while it is still being loaded: see protocol/runtime_folder.h and check/journal.h.
#pragma once

#include "target/device.h"

// A choice's values are in the order of its words.
typedef enum { WJ_ENGINE_AUTO, WJ_ENGINE_INTERPRETER, WJ_ENGINE_JIT } wj_engine_mode;
enum { WJ_BACKEND_CPU, WJ_BACKEND_CUDA };
enum { WJ_WANT_ANY_SIMD, WJ_WANT_AVX512, WJ_WANT_AVX2, WJ_WANT_PORTABLE };
enum { WJ_NUMERICS_FAST, WJ_NUMERICS_SILICON };
enum { WJ_CACHE_ON, WJ_CACHE_OFF };

// The compiler's optional passes. docs/code-generation.md says what each does.
typedef enum {
    WJ_PASS_PROOFS = 1 << 0,
    WJ_PASS_AFFINE = 1 << 1,
    WJ_PASS_STRIDES = 1 << 2,
    WJ_PASS_SPECULATION = 1 << 3,
    WJ_PASS_VERSIONS = 1 << 4,
    WJ_PASS_PREDICATION = 1 << 5,
    WJ_PASS_RANGES = 1 << 6,
    WJ_PASS_LOOPS = 1 << 7,
    WJ_PASS_LANE_LOOPS = 1 << 8,
    WJ_PASS_WORKGROUPS = 1 << 9,
    WJ_PASS_DEAD_WRITES = 1 << 10,
    WJ_PASS_TWINS = 1 << 11,
    WJ_PASS_LLVM = 1 << 12,
    WJ_PASS_REHEARSALS = 1 << 13,
} wj_pass;

#define WJ_REQUIRE_VARIABLE "WAVEJIT_REQUIRE_KERNELS"
// The files that a process makes when it launches a kernel of its own, each ended by a line feed.
// There is one for each run around it that requires kernels.
#define WJ_LAUNCH_NOTES_VARIABLE "WAVEJIT_LAUNCH_NOTES"

#define WJ_SETTING_TABLE(ROW)                                                                      \
    ROW(CHOICE, backend, "WAVEJIT_BACKEND", "--backend", .words = "cpu|cuda",                      \
        .help = "run kernels on the CPU, or on an NVIDIA GPU (default: cpu)")                      \
    ROW(CHOICE, numerics, "WAVEJIT_NUMERICS", "--numerics", .words = "fast|silicon",               \
        .help = "sum products quickly, or to the hardware's last bit (default: fast)")             \
    ROW(COUNT, threads, "WAVEJIT_THREADS", "--threads", "N", .limit = WJ_MAX_THREADS,              \
        .help = "host threads that run kernels (default: one for each usable core)")               \
    ROW(CHOICE, simd, "WAVEJIT_SIMD", "--simd", .words = "auto|avx512|avx2|portable",              \
        .help = "the host's vector instructions to use (default: auto)")                           \
    ROW(CHOICE, engine, "WAVEJIT_ENGINE", "--engine", .words = "auto|interpreter|jit",             \
        .help = "compile hot code, nothing, or everything (default: auto)")                        \
    ROW(CHOICE, cache, "WAVEJIT_CACHE", "--cache", .words = "on|off",                              \
        .help = "keep compiled code on disk (default: on)")                                        \
    ROW(PATH, cache_folder, "WAVEJIT_CACHE_DIR", "--cache-dir", "DIR",                             \
        .help = "where to keep it (default: ~/.cache/wavejit)")                                    \
    ROW(COUNT, cache_mebibytes, "WAVEJIT_CACHE_SIZE", "--cache-size", "MIB", .limit = 1 << 20,     \
        .usual = "512", .help = "how much of it to keep (default: 512)")                           \
    ROW(FLAG, stats, "WAVEJIT_STATS", "--stats",                                                   \
        .help = "at exit, say where kernels spent their time")                                     \
    ROW(PATH, dump_folder, "WAVEJIT_DUMP", "--dump", "DIR",                                        \
        .help = "write the wave IR, LLVM IR and assembly of compiled code there")                  \
    ROW(FLAG, perf_map, "WAVEJIT_PERF_MAP", "--perf-map", .help = "name compiled code for perf")   \
    ROW(LIST, disabled, "WAVEJIT_DISABLE", "--disable", "LIST",                                    \
        .words = "proofs|affine|strides|speculation|versions|predication|ranges|loops|lane-loops|" \
                 "workgroups|dead-writes|twins|llvm|rehearsals",                                   \
        .help = "compile without these passes, to find the cause of a fault or a slowdown")        \
    ROW(NUMBER, seed, "WAVEJIT_SCHEDULE_SEED", "--schedule-seed", "N", .finds_bugs = true,         \
        .help = "run waves and workgroups in an order that this number chooses")                   \
    ROW(FLAG, requires_kernels, WJ_REQUIRE_VARIABLE, "--require-kernels", .finds_bugs = true,      \
        .help = "fail if the program launches no kernel of its own")                               \
    ROW(TEXT, launch_notes, WJ_LAUNCH_NOTES_VARIABLE, .option = NULL)                              \
    ROW(PATH, compiler, "WAVEJIT_COMPILER", .option = NULL)                                        \
    ROW(TEXT, config, "WAVEJIT_CONFIG", .option = NULL)
