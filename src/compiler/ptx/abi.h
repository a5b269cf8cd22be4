// What translated kernels, runtime.ptx and the CUDA back end agree on. runtime.ptx includes this,
// so it holds only macros. docs/cuda.md describes the records.
#pragma once

// A launch's parameters, by byte. Pointers have a multiple of 8.
#define WJ_PTX_RECORD 0
#define WJ_PTX_STOP 8 // The address of a dword that is not 0 once the kernel should end.
#define WJ_PTX_SCRATCH 16
#define WJ_PTX_CLOCK_SHIFT 24 // From the card's nanoseconds to the host's.
#define WJ_PTX_LDS_BYTES 32
#define WJ_PTX_PRIVATE_BYTES 36
#define WJ_PTX_SCRATCH_SLOTS 40
#define WJ_PTX_IS_OBSERVED 44 // A kernel that may look at its stores runs at the same time.
#define WJ_PTX_GRID 48
#define WJ_PTX_DISPATCH_BITS 60
#define WJ_PTX_LDS_ALLOCATION 64
#define WJ_PTX_PC 72
#define WJ_PTX_PACKET 80
#define WJ_PTX_USER_SCALARS 88
#define WJ_PTX_WINDOWS 152 // Each is a base, a size and the card's address of the base.
#define WJ_PTX_WINDOW_BYTES 24
#define WJ_PTX_MOST_WINDOWS 64
#define WJ_PTX_ARGUMENTS (WJ_PTX_WINDOWS + WJ_PTX_MOST_WINDOWS * WJ_PTX_WINDOW_BYTES)
#define WJ_PTX_MOST_ARGUMENT_BYTES 2048
#define WJ_PTX_PARAMETER_BYTES (WJ_PTX_ARGUMENTS + WJ_PTX_MOST_ARGUMENT_BYTES)

// Memory goes on for this far past a window's size, so one check serves accesses that lie together.
#define WJ_PTX_WINDOW_MARGIN 128

// Joins a warp's threads after a loop that they have left apart. The first alone lets them go on
// apart, and the assembler takes them to be together after any call. The second waits for nothing.
// clang-format off
#define WJ_PTX_REJOIN bar.warp.sync -1; bar.arrive 1, 32
// clang-format on

// Shared memory holds two dwords and the words of turns.c, and then LDS, and then zeros.
#define WJ_PTX_SCRATCH_SLOT 0
#define WJ_PTX_LIVE_WAVES 4
#define WJ_PTX_TURNS 16
#define WJ_PTX_LDS 128
#define WJ_PTX_LDS_ZEROS 16

// A launch's record, on the card.
#define WJ_RECORD_MAILBOX 0
#define WJ_RECORD_MAILBOX_LOCKS 8
#define WJ_RECORD_TAG 16
#define WJ_RECORD_LANES 20
#define WJ_RECORD_LDS_BYTES 24
#define WJ_RECORD_PRIVATE_BYTES 28
#define WJ_RECORD_LDS_APERTURE 32 // These two are high dwords.
#define WJ_RECORD_SCRATCH_APERTURE 36
#define WJ_RECORD_LOCK 40
#define WJ_RECORD_HAS_FAULT 44
#define WJ_RECORD_PACKET 64 // Copies, each with a window's margin.
#define WJ_RECORD_ARGUMENTS 256
#define WJ_RECORD_MOST_ARGUMENT_BYTES 4096
#define WJ_RECORD_GRANTS 4480
#define WJ_RECORD_MOST_GRANTS 4096 // The first that is zeros ends them.
#define WJ_RECORD_HINTS (WJ_RECORD_GRANTS + WJ_RECORD_MOST_GRANTS * WJ_GRANT_BYTES)
#define WJ_RECORD_HINT_COUNT 1024 // By 2 MiB page, the grant that was last found there.
#define WJ_RECORD_SCRATCH_LOCKS (WJ_RECORD_HINTS + 2 * WJ_RECORD_HINT_COUNT)
#define WJ_RECORD_MOST_SCRATCH_SLOTS 4096
#define WJ_RECORD_BYTES (WJ_RECORD_SCRATCH_LOCKS + 4 * WJ_RECORD_MOST_SCRATCH_SLOTS)

// A grant is four words: a base, a size, what to add to an address, and where that memory is.
#define WJ_GRANT_BYTES 32
#define WJ_ON_CARD 1
#define WJ_ON_HOST 2 // The card can reach it, but its atomics are not atomic against the host's.
#define WJ_REMOTE 3  // Only the host can reach it.
#define WJ_GRANT_WRITES 4

// The mailbox is host memory. A letter's subject is 0 once its words hold the answer.
#define WJ_LETTER_COUNT 256
#define WJ_LETTER_BYTES 64
#define WJ_LETTER_SUBJECT 0
#define WJ_LETTER_TAG 4
#define WJ_LETTER_HOW 8
#define WJ_LETTER_WORDS 32
#define WJ_ASK_GRANT 1     // For an address. The answer is a grant, or zeros.
#define WJ_ASK_ACCESS 2    // An address and data. The answer is data, and then whether it worked.
#define WJ_ASK_INTERRUPT 3 // Its payload.
#define WJ_ASK_FAULT 4     // An address, the instruction and workgroup x, and workgroup y and z.

// How an access goes, as bits of a dword.
#define WJ_HOW_BYTES 31
#define WJ_HOW_WRITES 32
#define WJ_HOW_ATOMIC 64
#define WJ_HOW_RELEASES 128
#define WJ_HOW_SPACE_AT 8 // Three bits: a wj_space, or one of the next two.
#define WJ_HOW_RAISE 5
#define WJ_HOW_INTERRUPT 6
#define WJ_HOW_HIGH_HALF 2048
#define WJ_HOW_ACTIVE 4096
#define WJ_HOW_COHERENT 8192
#define WJ_HOW_FLUSHES 16384
#define WJ_HOW_INDEXED 32768
#define WJ_HOW_ATOMIC_AT 16 // Five bits.
#define WJ_HOW_OOB_SELECT 0x200000
#define WJ_HOW_SWIZZLE_SIZES 0x400000
#define WJ_HOW_RAW_CHECKS_INDEX 0x800000
// In the report of a fault, these bytes follow the first.
#define WJ_HOW_FAULT_AT 8
#define WJ_HOW_LANE_AT 16
#define WJ_HOW_WAVE_AT 24

// The values of wj_space and wj_fault_kind that runtime.ptx needs. calls.c checks them.
#define WJ_PTX_GLOBAL 0
#define WJ_PTX_FLAT 1
#define WJ_PTX_IN_LDS 2
#define WJ_PTX_IN_SCRATCH 3
#define WJ_PTX_BUFFER 4
#define WJ_PTX_REFUSED 0 // The host says why.
#define WJ_PTX_OVERFLOW 3
#define WJ_PTX_MISALIGNED 4
