// The wave IR: what a basic block of GPU code means, in a form that both engines run.
//
// A block is a list of nodes in SSA form, ended by one exit. A value is a condition or a number of
// dwords, and is either uniform or has one instance per lane. Integer and float operations take
// values of one or two dwords; wider values only travel between registers, memory and matrix
// operations. Operations run on every lane, active or not: EXEC is an ordinary scalar register that
// reaches writes and memory accesses as an explicit mask.
//
// Nodes hold no host address and no absolute GPU address, so a block can be hashed and sent to
// another process.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// After a GPU's vector registers come their shadows, in which a checker notes undefined bits.
enum { WJ_MAX_LANES = 64, WJ_VREG_SHADOWS = 512, WJ_VECTOR_REGISTERS = 2 * WJ_VREG_SHADOWS };

// A form is a uniform value of a base and one step for each bit of a lane's number. It stands for
// the base plus the steps of the bits that are set. In a unit for a whole workgroup, the bits of
// the wave's number follow.
enum { WJ_LANE_BITS = 6, WJ_FORM_BITS = 10, WJ_MAX_ITEMS = 1 << WJ_FORM_BITS };

// Scalar registers follow gfx9's operand numbers; the rest of a wave's state comes after them.
enum {
    WJ_SREG_STACK_POINTER = 32, // These two are by LLVM's calling convention.
    WJ_SREG_FRAME_POINTER = 33,
    WJ_SREG_FLAT_SCRATCH = 102,
    WJ_INDEXED_SCALARS = 106, // Those that an index can reach.
    WJ_SREG_VCC = 106,
    WJ_SREG_TTMP = 108,
    WJ_SREG_M0 = 124,
    WJ_SREG_EXEC = 126,
    WJ_SREG_LDS_APERTURE = 128, // The 64-bit bases of the flat apertures.
    WJ_SREG_SCRATCH_APERTURE = 130,
    WJ_SREG_SCC = 132, // 0 or 1.
    WJ_SREG_MODE,
    WJ_SREG_HW_ID,
    WJ_SREG_TRAP_STATUS,
    WJ_SREG_GPR_ALLOC,
    WJ_SREG_LDS_ALLOC,
    WJ_SREG_SCRATCH_BASE = 138, // FLAT_SCRATCH, from gfx10 on.
    WJ_SREG_WAVE_INDEX = 140,   // In its workgroup.
    WJ_SREG_BARRIER,      // A wj_barrier_news, which the workgroup sees at the end of any block.
    WJ_SREG_CHIPLET,      // XCC_ID.
    WJ_SREG_PENDING,      // What the waitcnt checker knows to be outstanding.
    WJ_SREG_REPEAT = 144, // From here on, what a specialised loop keeps between its rounds.
    WJ_SREG_LOOP_EXEC = 146,
    WJ_SREG_LOOP_STATE = 148,
    WJ_SREG_LDS_SHADOW = 252, // How far the shadows lie from LDS and scratch, on the host.
    WJ_SREG_SCRATCH_SHADOW = 254,
    WJ_SREG_SHADOWS = 256,
    WJ_SCALAR_REGISTERS = 2 * WJ_SREG_SHADOWS,
};

static inline bool wj_is_loop_state(unsigned scalar) {
    return scalar >= WJ_SREG_REPEAT && scalar < WJ_SREG_LDS_SHADOW;
}

// What a wave and its workgroup tell each other about a split barrier.
typedef enum { WJ_NONE_SIGNALLED, WJ_OTHERS_SIGNALLED, WJ_WAVE_SIGNALLED } wj_barrier_news;

typedef enum {
    WJ_KIND_LEAF,    // Depends on nothing that changes.
    WJ_KIND_INTEGER, // Pure; uniform when all its arguments are.
    WJ_KIND_FLOAT,   // Pure; always per lane.
    WJ_KIND_LANES,   // Pure; moves values between lanes.
    WJ_KIND_READ,    // Reads registers.
    WJ_KIND_EFFECT,  // Stays, and stays in order, even when its value is not used.
} wj_op_kind;

// X(name, kind). Arguments are a, b and c; `imm` is the node's immediate.
//
// Float operations are IEEE 754 with subnormals, on f32 or f64 by width, and take a wj_rounding in
// `imm`. If an argument is NaN, the result is the first such argument, made quiet. Any other NaN
// result is negative and quiet, with no payload.
#define WJ_IR_OPS(X)                                                                               \
    X(CONSTANT, LEAF)      /* imm */                                                               \
    X(PC, LEAF)            /* The block's address plus imm. */                                     \
    X(LANE_CONSTANT, LEAF) /* Each lane's byte of the block's table imm, zero-extended. */         \
    X(PART, INTEGER)       /* Dwords of a, from dword imm. */                                      \
    X(PACK, INTEGER)       /* The dwords of a, then those of b. */                                 \
    X(ADD, INTEGER)                                                                                \
    X(SUB, INTEGER)                                                                                \
    X(MUL, INTEGER)                                                                                \
    X(AND, INTEGER) /* These three also take conditions. */                                        \
    X(OR, INTEGER)                                                                                 \
    X(XOR, INTEGER)                                                                                \
    X(SHL, INTEGER) /* The count b is one dword, taken modulo the width of a. */                   \
    X(SHR_U, INTEGER)                                                                              \
    X(SHR_S, INTEGER)                                                                              \
    X(COMPARE, INTEGER)    /* imm is a set of wj_relation. */                                      \
    X(SELECT, INTEGER)     /* a ? b : c, where b and c may be conditions. */                       \
    X(MUL_HIGH_U, INTEGER) /* From here to SELECT_BYTES, values are one dword. */                  \
    X(MUL_HIGH_S, INTEGER)                                                                         \
    X(MUL_WIDE_U, INTEGER) /* Gives two dwords. */                                                 \
    X(FUNNEL, INTEGER)     /* The low dword of a:b, shifted right by c modulo 32. */               \
    X(MIN_U, INTEGER)                                                                              \
    X(MIN_S, INTEGER)                                                                              \
    X(MAX_U, INTEGER)                                                                              \
    X(MAX_S, INTEGER)                                                                              \
    X(ADD_CARRY, INTEGER)  /* a + b + condition c. */                                              \
    X(CARRY_OUT, INTEGER)  /* Whether that wraps. */                                               \
    X(SUB_BORROW, INTEGER) /* a - b - condition c. */                                              \
    X(BORROW_OUT, INTEGER)                                                                         \
    X(LEADING_ZEROS, INTEGER) /* 32 for zero. */                                                   \
    X(POPCOUNT, INTEGER)                                                                           \
    X(REVERSE_BITS, INTEGER)                                                                       \
    X(DOT_BYTES, INTEGER)    /* Bits 0 and 1 of imm say that those of a and of b are signed. */    \
    X(SELECT_BYTES, INTEGER) /* v_perm_b32: bytes of a:b, chosen by those of c. */                 \
    X(FADD, FLOAT)                                                                                 \
    X(FSUB, FLOAT)                                                                                 \
    X(FMUL, FLOAT)                                                                                 \
    X(FMA, FLOAT)                                                                                  \
    X(FMA_HALVES, FLOAT) /* On both f16 of a dword, to nearest. */                                 \
    X(FDIV, FLOAT)                                                                                 \
    X(FSQRT, FLOAT)                                                                                \
    X(FMIN, FLOAT) /* -0 is below +0. The result for a NaN is unspecified. */                      \
    X(FMAX, FLOAT)                                                                                 \
    X(FROUND, FLOAT)       /* To an integral value. */                                             \
    X(FCOMPARE, FLOAT)     /* imm is a set of wj_relation. */                                      \
    X(OUTSIDE, FLOAT)      /* Dword a, less its top bit, is not in imm's wj_range. */              \
    X(POLYNOMIAL, FLOAT)   /* wj_polynomials[imm] at a, by Horner's rule with FMA. */              \
    X(F32_FROM_F16, FLOAT) /* Ignores the high half. */                                            \
    X(F16_FROM_F32, FLOAT) /* Clears the high half. */                                             \
    X(F64_FROM_F32, FLOAT)                                                                         \
    X(F32_FROM_F64, FLOAT)                                                                         \
    X(F32_FROM_I32, FLOAT)                                                                         \
    X(F32_FROM_U32, FLOAT)                                                                         \
    X(F64_FROM_I32, FLOAT)                                                                         \
    X(F64_FROM_U32, FLOAT)                                                                         \
    X(I32_FROM_FLOAT, FLOAT) /* These two truncate and saturate, and give 0 for NaN. */            \
    X(U32_FROM_FLOAT, FLOAT)                                                                       \
    X(RARE_BEGIN, FLOAT)    /* See wj_ir_rare_begin. */                                            \
    X(RARE_END, FLOAT)      /* a ? b : c, where a is the RARE_BEGIN. */                            \
    X(BALLOT, LANES)        /* A condition as a uniform with one bit per lane. */                  \
    X(LANE_BIT, LANES)      /* The reverse. */                                                     \
    X(READ_LANE, LANES)     /* a in lane b, which is uniform. Lane numbers wrap. */                \
    X(GATHER_LANES, LANES)  /* a in lane b. */                                                     \
    X(SCATTER_LANES, LANES) /* Lanes with c send a to lane b; the highest wins, none gives 0. */   \
    X(MATRIX, LANES)        /* a * b + c, as `matrix` says. */                                     \
    X(GET_SCALAR, READ)     /* Registers from imm. */                                              \
    X(GET_VECTOR, READ)                                                                            \
    X(GET_SCALAR_AT, READ) /* From imm + uniform a, or from 0 if that is out of range. */          \
    X(GET_VECTOR_AT, READ)                                                                         \
    X(SET_SCALAR, EFFECT)    /* a into the registers from imm. */                                  \
    X(SET_VECTOR, EFFECT)    /* Likewise, in the lanes where b holds. */                           \
    X(SET_SCALAR_AT, EFFECT) /* From imm + uniform c, or nowhere if that is out of range. */       \
    X(SET_VECTOR_AT, EFFECT)                                                                       \
    X(LOAD, EFFECT) /* These three take wj_memory_argument and `access`. */                        \
    X(STORE, EFFECT)                                                                               \
    X(ATOMIC, EFFECT)    /* Gives the old value. */                                                \
    X(FENCE, EFFECT)     /* Takes `fence`. */                                                      \
    X(CLOCK, EFFECT)     /* imm is a wj_clock. */                                                  \
    X(INTERRUPT, EFFECT) /* Sends uniform a to the host. */                                        \
    X(ARRIVALS, EFFECT)  /* From wj_barrier_news a: members, and above them arrivals. */           \
    X(WAVE_SYNC, EFFECT) /* See wj_sync_action. */                                                 \
    X(PROBE, EFFECT)     /* Unless uniform dword a is 0, tells a checker. Gives a dword, or 0. */  \
    X(INSTRUCTION, EFFECT) /* What follows is the instruction imm bytes into the block. */         \
    X(LINEAR, LANES)       /* Only in specialised blocks, from here on. The dword with form a. */  \
    X(READ_ITEM, LANES)    /* a in the unit's work-item imm. */                                    \
    X(ITEM_RANGE, LANES)   /* The lanes of work-items a to b - 1. With imm, others are skipped. */ \
    X(IS_LINEAR, LANES)    /* Whether a has form b in the lanes of the uniform c. */               \
    X(IS_TABLE, LANES)     /* Whether a is table imm, shifted left by the constant b. */           \
    X(GUARD, EFFECT)       /* Gives up, before any other effect, unless uniform a holds. */        \
    X(TRANSLATE, EFFECT)   /* Likewise unless `window`, and b bytes more, lies around address a    \
                              in one piece of host memory. Gives the host address of a. */

typedef enum {
#define X(name, kind) WJ_OP_##name,
    WJ_IR_OPS(X)
#undef X
        WJ_OP_COUNT
} wj_op;

// In the order of the MODE register's rounding fields.
typedef enum { WJ_ROUND_NEAREST, WJ_ROUND_UP, WJ_ROUND_DOWN, WJ_ROUND_ZERO } wj_rounding;

// A comparison holds when the set has the relation between a and b.
typedef enum {
    WJ_LESS = 1,
    WJ_EQUAL = 2,
    WJ_GREATER = 4,
    WJ_UNORDERED = 8, // Floats only.
    WJ_SIGNED = 8,    // Integers only: how to order them.
} wj_relation;

// From `low` to `high`, both included and below 2^31. An immediate has `low` in its low half.
typedef struct {
    uint32_t low, high;
} wj_range;

static inline wj_range wj_range_in(uint64_t imm) {
    return (wj_range){(uint32_t)imm, (uint32_t)(imm >> 32)};
}

typedef enum { WJ_CLOCK_SHADER, WJ_CLOCK_WALL } wj_clock;

// What WAVE_SYNC does, by its imm, to one of the GPU's counters. Uniform a holds the counter's
// number, which wraps, and then a value. It gives whether the wave must wait and try again.
typedef enum {
    WJ_SYNC_INIT,
    WJ_SYNC_BARRIER, // Takes one and waits; or at zero, releases all and sets the counter.
    WJ_SYNC_SIGNAL,  // Adds the value.
    WJ_SYNC_WAIT,    // Until it can take one, or is released.
    WJ_SYNC_RELEASE_ALL,
} wj_sync_action;
enum { WJ_SYNC_RESOURCES = 64 };

// Every address also has the access's constant offset added.
typedef enum {
    WJ_SPACE_GLOBAL,  // BASE + ADDRESS; an ADDRESS of one dword is unsigned.
    WJ_SPACE_FLAT,    // ADDRESS, which may lie in the LDS or the scratch aperture.
    WJ_SPACE_LDS,     // ADDRESS, modulo 2^32. Past the end, reads give 0 and writes are dropped.
    WJ_SPACE_SCRATCH, // ADDRESS, modulo 2^32, in the lane's private memory.
    WJ_SPACE_BUFFER,  // Descriptor BASE with INDEX, ADDRESS and SCALAR_OFFSET, range-checked.
    // Descriptor BASE, with the dwords of ADDRESS and any sampler as SCALAR_OFFSET. The access is
    // formatted, and has the bits of a wj_image_form in place of an offset.
    WJ_SPACE_IMAGE,
} wj_space;

// Any of these may be absent. A global load with BASE alone is a scalar load, with a uniform value.
// It ignores the two lowest bits of its address.
typedef enum {
    WJ_ARG_MASK, // What a load gives in other lanes is unspecified.
    WJ_ARG_ADDRESS,
    WJ_ARG_BASE, // Uniform.
    WJ_ARG_DATA,
    WJ_ARG_DATA2,
    WJ_ARG_INDEX,
    WJ_ARG_SCALAR_OFFSET, // Uniform.
    WJ_MAX_ARGUMENTS,
} wj_memory_argument;

// What an atomic leaves in memory, from the old value, DATA and DATA2.
typedef enum {
    WJ_ATOMIC_SWAP,
    WJ_ATOMIC_COMPARE_SWAP, // old == DATA2 ? DATA : old
    WJ_ATOMIC_ADD,
    WJ_ATOMIC_SUB,
    WJ_ATOMIC_REVERSE_SUB,
    WJ_ATOMIC_MIN_S,
    WJ_ATOMIC_MIN_U,
    WJ_ATOMIC_MAX_S,
    WJ_ATOMIC_MAX_U,
    WJ_ATOMIC_AND,
    WJ_ATOMIC_OR,
    WJ_ATOMIC_XOR,
    WJ_ATOMIC_INCREMENT, // old >= DATA ? 0 : old + 1
    WJ_ATOMIC_DECREMENT, // old == 0 || old > DATA ? DATA : old - 1
    WJ_ATOMIC_MASK_OR,   // old & ~DATA | DATA2
    WJ_ATOMIC_WRAP,      // old >= DATA ? old - DATA : old + DATA2
    WJ_ATOMIC_SUB_CLAMP, // old >= DATA ? old - DATA : 0
    WJ_ATOMIC_FADD,
    WJ_ATOMIC_FMIN,
    WJ_ATOMIC_FMAX,
    WJ_ATOMIC_FCOMPARE_SWAP,
    WJ_ATOMIC_ADD_PACKED_F16,
    WJ_ATOMIC_ADD_PACKED_BF16,
} wj_atomic;

// docs/memory-model.md says what scopes and orders promise.
typedef enum { WJ_AT_WAVEFRONT, WJ_AT_WORKGROUP, WJ_AT_AGENT, WJ_AT_SYSTEM } wj_memory_scope;
typedef enum { WJ_ACQUIRE = 1, WJ_RELEASE = 2 } wj_memory_order;

typedef struct {
    uint8_t order; // One or both.
    uint8_t scope;
    bool is_wait; // It only waits for accesses, and touches no cache. Most just guard registers.
} wj_fence;

// COHERENT and STREAMING are the CPU's guesses, which ir/passes/tso.h makes. The lifter sets
// neither.
typedef enum {
    WJ_ACCESS_SIGNED = 1,      // Sign-extend a load of one or two bytes.
    WJ_ACCESS_COHERENT = 2,    // A load that may be polling.
    WJ_ACCESS_FORMATTED = 4,   // One dword per component, converted as the descriptor says.
    WJ_ACCESS_HALVES = 8,      // Formatted components are 16 bits, in the low half of each dword.
    WJ_ACCESS_FLUSH = 16,      // A float atomic that flushes subnormals.
    WJ_ACCESS_DIRECT = 32,     // At host address BASE plus the form INDEX, if any, in every lane.
    WJ_ACCESS_OOB_SELECT = 64, // The buffer's descriptor says which range check applies.
    // A nontemporal load that bypasses the caches, and is too wide for an atomic.
    WJ_ACCESS_STREAMING = 128,
} wj_access_flag;

typedef struct {
    uint8_t space : 3;
    uint8_t scope : 2;          // It is a relaxed atomic at this wj_memory_scope.
    uint8_t is_explicit : 1;    // A hint: it is a read-modify-write, or has cache bits for a scope.
    uint8_t is_nontemporal : 1; // Another.
    // It goes to the shadow of that memory. DATA2 is then not 0 in lanes whose address is
    // undefined.
    uint8_t shadow : 1;
    uint8_t bytes; // 1, 2 or whole dwords.
    uint8_t atomic;
    uint8_t flags;
    int32_t offset;
} wj_access;

// What a PROBE tells. Its second argument, if any, starts with a mask of lanes.
typedef enum {
    WJ_PROBE_EXECUTION, // Of so many bytes of code, for the profile.
    WJ_PROBE_WAITS,     // Likewise. It takes WJ_SREG_PENDING, perhaps plus 1, and gives the next.
    WJ_PROBE_DRAIN,     // The wave has waited for all its stores.
    WJ_PROBE_REFRESH,   // It has invalidated its caches.
    WJ_PROBE_BARRIER,   // It is about to wait at one.
    // A direct load, of so many bytes. A mask of two dwords, its host address and its form follow,
    // which has all WJ_FORM_BITS steps.
    WJ_PROBE_GLOBAL_READ,
    WJ_PROBE_LDS_READ,
    WJ_PROBE_UNDEFINED_LDS, // A direct load has found something undefined there.
    WJ_PROBE_UNDEFINED_SCRATCH,
    WJ_PROBE_UNDEFINED_BRANCH,
    WJ_PROBE_UNDEFINED_ADDRESS,
    WJ_PROBE_HAZARDS, // Like WJ_PROBE_EXECUTION.
    WJ_PROBE_STEP,    // An instruction is about to run, with every register in its place.
    WJ_PROBE_PRINT,   // Likewise, and it begins a line that is to be printed at.
    WJ_PROBE_TRAP,    // Likewise, and it traps. Compiled code would not keep EXEC for that.
    WJ_PROBE_CALL,    // By an instruction of so many bytes. It has the stack pointer, for a mask.
    WJ_PROBE_RETURN,  // Or another jump. It has the address in the place of a mask.
    WJ_PROBE_STRAY_READ, // These two are accesses of so many bytes, and have a wj_straying.
    WJ_PROBE_STRAY_WRITE,
    WJ_PROBE_INSIDE,   // Such an access has lanes that do not stray.
    WJ_PROBE_COVERAGE, // Of up to so many bytes of code.
    WJ_PROBE_OUTCOME,  // Of a branch. It has 0 or 1 in the place of bytes.
    WJ_PROBE_KINDS,
} wj_probe_kind;

typedef struct {
    uint8_t kind;
    bool is_idle;    // It does no harm to run it, with EXEC empty, where a branch would skip it.
    bool is_scalar;  // Of a load.
    bool is_for_all; // The first wave tells of the load that each of its workgroup makes.
    uint32_t bytes;
} wj_probe;

// A TRANSLATE of a global address plus one of these finds its shadow. The second finds it only if
// all of the window is defined.
#define WJ_SHADOW_TAG (UINT64_C(0x5ad0) << 48)
#define WJ_DEFINED_TAG (UINT64_C(0x5ad1) << 48)

// LDS reads as zero out of range, so a window that is only read may reach this far past its ends.
// Code may also load and ignore a host vector on either side of any window in LDS or its shadow.
enum { WJ_LDS_MARGIN = 4096, WJ_LDS_SLACK = 64 };

typedef struct {
    int32_t first;
    uint16_t bytes;
    uint8_t space; // Global, LDS, or the scratch of the whole wave.
    uint8_t write;
} wj_window;

// ir/elements.h has their formats.
typedef enum {
    WJ_ELEMENT_F32, // The sum has the same type for F64, is i32 for integers, and is f32 otherwise.
    WJ_ELEMENT_F64,
    WJ_ELEMENT_F16,
    WJ_ELEMENT_BF16,
    WJ_ELEMENT_I8,
    WJ_ELEMENT_U8,
    WJ_ELEMENT_I4,
    WJ_ELEMENT_U4,
    WJ_ELEMENT_XF32, // An f32 of whose fraction only ten bits count.
    WJ_ELEMENT_FP8,  // These five are OCP's.
    WJ_ELEMENT_BF8,
    WJ_ELEMENT_FP6,
    WJ_ELEMENT_BF6,
    WJ_ELEMENT_FP4,
    WJ_ELEMENT_FP8_FNUZ, // These two are gfx942's.
    WJ_ELEMENT_BF8_FNUZ,
} wj_element;

// Where the elements lie in registers.
typedef enum {
    WJ_LAYOUT_BLOCKS, // The shapes of gfx90a's MFMA. The others have one block.
    WJ_LAYOUT_MFMA,
    WJ_LAYOUT_WMMA_COPIES, // Each 16 lanes hold all of A and B.
    WJ_LAYOUT_WMMA,
    WJ_LAYOUT_CHAIN, // Several MFMA of f32 in one. A and B have the register of each in turn.
    WJ_LAYOUT_DOTS,  // Each lane is a block of size 1.
} wj_matrix_layout;

// A chain of fused multiply-adds in the order of depth, or what some hardware does instead.
typedef enum {
    WJ_SUM_FUSED,
    WJ_SUM_EXACT,     // CDNA1
    WJ_SUM_PAIRS,     // CDNA2
    WJ_SUM_TRUNCATED, // CDNA3
    WJ_SUM_INVERTED,  // RDNA3. From here on they are Radeons'.
    WJ_SUM_DWORDS,    // RDNA4
} wj_summation;

// `blocks` products of size x depth by depth x size.
typedef struct {
    uint8_t size;
    uint8_t depth;
    uint8_t blocks;
    uint8_t element : 4;
    uint8_t b_element : 4;
    uint8_t summation : 4;
    uint8_t sum_element : 4; // What any but a fused summation rounds to. Sums are f32 all the same.
    uint8_t cbsz : 4;        // The broadcast controls of the instruction.
    uint8_t abid : 4;
    uint8_t blgp;
    uint8_t layout : 4;
    uint8_t flush : 1;  // Subnormal inputs and results count as zero; see flushes_inputs.
    uint8_t clamp : 1;  // An integer sum saturates, and so does one that is rounded to f16.
    uint8_t sparse : 1; // A has two of every four depths. A fourth argument has two bits for each.
    // The low bytes of two more arguments are the biased exponents of a scale for each 32 depths of
    // A and of B. Those products are summed first, and then scaled and added.
    uint8_t scaled : 1;
} wj_matrix;

// An index into a block's nodes.
typedef uint16_t wj_value;
enum { WJ_NONE = 0 };

typedef struct {
    union {
        uint64_t imm;
        wj_access access;
        wj_fence fence;
        wj_matrix matrix;
        wj_window window;
        wj_probe probe;
    };
    wj_value arg[WJ_MAX_ARGUMENTS];
    uint8_t op;
    uint8_t dwords : 6;  // 0 for a condition, or for no value.
    uint8_t uniform : 1; // The same in all lanes of a wave.
    uint8_t shared : 1;  // In a unit for a whole workgroup: the same in all its waves too.
} wj_node;

typedef enum {
    WJ_EXIT_JUMP,     // To `target`.
    WJ_EXIT_BRANCH,   // To `target` if the uniform condition `value` holds, or else to the next.
    WJ_EXIT_INDIRECT, // To the address `value`, in the mode that the MODE register then holds.
    WJ_EXIT_BARRIER,  // These two go on with the next instruction.
    WJ_EXIT_SLEEP,
    WJ_EXIT_END,
    WJ_EXIT_HALT, // These five are faults of the block's last instruction.
    WJ_EXIT_TRAP,
    WJ_EXIT_ILLEGAL,
    WJ_EXIT_UNSUPPORTED,
    WJ_EXIT_UNMAPPED,
} wj_exit_kind;

typedef struct {
    uint16_t kind;
    wj_value value;
    int32_t target; // In bytes from the start of the block.
    uint32_t mode;  // What the MODE register holds at the exit, unless that is indirect.
} wj_exit;

typedef struct {
    uint8_t lane[WJ_MAX_LANES];
} wj_lane_table;

typedef struct {
    wj_node *nodes; // The first stands for WJ_NONE.
    wj_lane_table *tables;
    uint32_t node_count;
    uint32_t table_count;
    uint32_t lanes;
    uint32_t bytes; // Of GPU code; the next instruction is this far from the start.
    wj_exit exit;
} wj_block;

// The memory that a node reads and writes, with a bit for global memory, LDS and scratch by their
// wj_space. One that orders accesses, as cache control does, counts as writing all three.
// A wait counts as nothing, so a back end that needs it must look for it.
typedef struct {
    unsigned reads, writes;
} wj_footprint;

wj_footprint wj_footprint_of(const wj_node *node);

// Waves run in step only as far as they could tell. A phase is a stretch of code in which no two
// accesses conflict, so that each wave may run all of it in turn. This adds a node's accesses to
// those of a phase, and says whether they must start the next one instead.
bool wj_starts_phase(wj_footprint *phase, const wj_node *node);

// Whether a wave may find there that it is waiting for another.
bool wj_can_stall(const wj_block *block);

static inline bool wj_op_shifts(wj_op op) {
    return op == WJ_OP_SHL || op == WJ_OP_SHR_U || op == WJ_OP_SHR_S;
}

static inline bool wj_op_accesses(wj_op op) {
    return op == WJ_OP_LOAD || op == WJ_OP_STORE || op == WJ_OP_ATOMIC;
}

static inline bool wj_always_holds(const wj_node *condition) {
    return condition->op == WJ_OP_CONSTANT && condition->imm;
}

extern const uint8_t wj_op_kinds[WJ_OP_COUNT];

static inline wj_op_kind wj_op_kind_of(wj_op op) {
    return (wj_op_kind)wj_op_kinds[op];
}

const char *wj_op_name(wj_op op);
void wj_block_print(const wj_block *block, FILE *file);
void wj_block_free(wj_block *block);
