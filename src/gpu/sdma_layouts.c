// From Linux's *_sdma_pkt_open.h for gfx9 to gfx11, PAL's gfx12_merged_sdma_packets.h, and ROCr's
// sdma_registers.h. A hint is accepted on every generation that gives its bits no other meaning,
// as runtimes set some regardless.
#include "gpu/sdma_layouts.h"

#define OPCODE(op, sub_op) (op) | (sub_op) << 8, 0xffff
#define BROADCAST_BIT (1U << 27)

// Its upper bits came with SDMA 4.4 and 5.2.
#define COUNT(word)                                                                                \
    WJ_FIELD("count", word, 0, 30, WJ_HONOURED), {                                                 \
        "count above bit 21", word, 22, 8, WJ_REFUSED, WJ_GROUP_CDNA1 | WJ_GROUP_RDNA1             \
    }
#define PROTECTION WJ_FIELD("encrypt", 0, 16, 1, WJ_REFUSED), WJ_FIELD("tmz", 0, 18, 1, WJ_REFUSED)
// The swap of bytes and the cache policy for one side of a transfer.
#define SIDE(name, word, first_bit)                                                                \
    WJ_FIELD(name "_sw", word, first_bit, 2, WJ_REFUSED),                                          \
        WJ_FIELD(name "_cache_policy", word, (first_bit) + 2, 5, WJ_HINT)
// gpa makes an address physical.
#define MEMORY_PATH(word)                                                                          \
    WJ_FIELD("sys", word, 20, 1, WJ_HINT), WJ_FIELD("snp", word, 22, 1, WJ_HINT),                  \
        WJ_FIELD("gpa", word, 23, 1, WJ_REFUSED)
#define CACHE_POLICY WJ_FIELD("cache_policy", 0, 24, 5, WJ_HINT)
// On gfx12 it asks for compression, and adds a dword.
#define CPV_OR_DCC                                                                                 \
    {"cpv", 0, 19, 1, WJ_HINT, ~WJ_GROUP_GFX12}, {                                                 \
        "dcc", 0, 19, 1, WJ_REFUSED, WJ_GROUP_GFX12                                                \
    }
#define NO_PRIOR_DEPENDENCY WJ_FIELD("npd", 0, 28, 1, WJ_HINT)

#define X_AND_Y(name, word)                                                                        \
    {name "_x", word, 0, 14, WJ_HONOURED, ~WJ_GROUP_GFX12}, {                                      \
        name "_y", word, 16, 14, WJ_HONOURED, ~WJ_GROUP_GFX12                                      \
    }
#define Z(name, word)                                                                              \
    {name "_z", word, 0, 11, WJ_HONOURED, WJ_GROUP_GFX9},                                          \
        {name "_z", word, 0, 13, WJ_HONOURED, WJ_GROUP_GFX10 | WJ_GROUP_GFX11}, {                  \
        name "_z", word, 0, 14, WJ_HONOURED, WJ_GROUP_GFX12                                        \
    }
// On gfx12, x and y fill their dword, and so does the slice pitch.
#define WINDOW(name, word)                                                                         \
    X_AND_Y(name, word), Z(name, (word) + 1),                                                      \
        {name "_pitch", (word) + 1, 13, 19, WJ_HONOURED, ~WJ_GROUP_GFX12},                         \
        {name "_pitch", (word) + 1, 16, 16, WJ_HONOURED, WJ_GROUP_GFX12}, {                        \
        name "_slice_pitch", (word) + 2, 0, 28, WJ_HONOURED, ~WJ_GROUP_GFX12                       \
    }

static const wj_packet_field nop[] = {WJ_FIELD("count", 0, 16, 14, WJ_HONOURED), {0}};

static const wj_packet_field copy[] = {
    PROTECTION,          CPV_OR_DCC, WJ_FIELD("backwards", 0, 25, 1, WJ_REFUSED),
    NO_PRIOR_DEPENDENCY, COUNT(1),   SIDE("dst", 2, 16),
    SIDE("src", 2, 24),  {0},
};

static const wj_packet_field broadcast[] = {
    PROTECTION,          CPV_OR_DCC,         COUNT(1), SIDE("dst2", 2, 8),
    SIDE("dst1", 2, 16), SIDE("src", 2, 24), {0},
};

static const wj_packet_field rectangle[] = {
    WJ_FIELD("tmz", 0, 18, 1, WJ_REFUSED),
    CPV_OR_DCC,
    NO_PRIOR_DEPENDENCY,
    WJ_FIELD("elementsize", 0, 29, 3, 0x1f), // From 1 byte to 16.
    WINDOW("src", 3),
    WINDOW("dst", 8),
    X_AND_Y("rect", 11),
    Z("rect", 12),
    SIDE("dst", 12, 16),
    SIDE("src", 12, 24),
    {0},
};

static const wj_packet_field swap[] = {
    WJ_FIELD("tmz", 0, 18, 1, WJ_REFUSED),
    COUNT(1),
    SIDE("dst", 2, 16),
    SIDE("src", 2, 24),
    WJ_FIELD("addr_a modulo 64", 3, 0, 6, WJ_REFUSED),
    WJ_FIELD("addr_a", 3, 6, 26, WJ_HONOURED),
    WJ_FIELD("addr_b modulo 64", 5, 0, 6, WJ_REFUSED),
    WJ_FIELD("addr_b", 5, 6, 26, WJ_HONOURED),
    {0},
};

static const wj_packet_field write_linear[] = {
    {"encrypt", 0, 16, 1, WJ_REFUSED, ~WJ_GROUP_GFX12},
    {"nopte_comp", 0, 16, 1, WJ_HINT, WJ_GROUP_GFX12},
    WJ_FIELD("tmz", 0, 18, 1, WJ_REFUSED),
    WJ_FIELD("cpv", 0, 28, 1, WJ_HINT),
    WJ_FIELD("dst_addr modulo 4", 1, 0, 2, WJ_REFUSED),
    WJ_FIELD("dst_addr", 1, 2, 30, WJ_HONOURED),
    WJ_FIELD("count", 3, 0, 20, WJ_HONOURED),
    MEMORY_PATH(3),
    SIDE("dst", 3, 24),
    {0},
};

static const wj_packet_field fence[] = {
    WJ_FIELD("mtype", 0, 16, 3, WJ_HINT),
    WJ_FIELD("gcc", 0, 19, 1, WJ_HINT),
    MEMORY_PATH(0),
    CACHE_POLICY,
    {0},
};

static const wj_packet_field poll_memory[] = {
    {"virtual_die_id, domain and bridge", 0, 16, 4, WJ_REFUSED, WJ_GROUP_GFX12},
    WJ_FIELD("cache_policy", 0, 20, 5, WJ_HINT),
    {"hdp_flush", 0, 26, 1, WJ_HONOURED, ~WJ_GROUP_GFX12},
    {"mode", 0, 26, 2, 1 << 0 | 1 << 1, WJ_GROUP_GFX12}, // 1 is hdp_flush.
    WJ_FIELD("func", 0, 28, 3, 0x7f),
    WJ_FIELD("mem_poll", 0, 31, 1, WJ_HONOURED),
    WJ_FIELD("interval", 5, 0, 16, WJ_HINT),
    WJ_FIELD("retry_count", 5, 16, 12, WJ_HONOURED),
    {0},
};

static const wj_packet_field atomic[] = {
    WJ_FIELD("loop", 0, 16, 1, WJ_REFUSED),       WJ_FIELD("tmz", 0, 18, 1, WJ_REFUSED),
    WJ_FIELD("cache_policy", 0, 20, 5, WJ_HINT),  WJ_FIELD("atomic_op", 0, 25, 7, WJ_HONOURED),
    WJ_FIELD("loop_interval", 7, 0, 13, WJ_HINT), {0},
};

static const wj_packet_field fill[] = {
    {"sw", 0, 16, 2, WJ_REFUSED, ~WJ_GROUP_GFX12},
    {"nopte_comp", 0, 16, 1, WJ_HINT, WJ_GROUP_GFX12},
    MEMORY_PATH(0),
    CACHE_POLICY,
    WJ_FIELD("fillsize", 0, 30, 2, 1 << 0 | 1 << 2), // Bytes or dwords.
    COUNT(4),
    {0},
};

static const wj_packet_field timestamp[] = {CACHE_POLICY, {0}};

// The range and the other actions concern caches of data, and there are none.
static const wj_packet_field cache_control[] = {
    WJ_FIELD("base_va", 2, 0, 16, WJ_HINT),
    WJ_FIELD("gli_inv", 2, 16, 2, WJ_REFUSED),
    WJ_FIELD("gcr_control", 2, 18, 14, WJ_HINT),
    {0},
};

const wj_packet_layout wj_sdma_layouts[WJ_SDMA_KINDS] = {
    [WJ_SDMA_NOP] = {"SDMA NOP", OPCODE(0, 0), 1, .fields = nop},
    [WJ_SDMA_COPY] = {"SDMA COPY_LINEAR", 1, 0xffff | BROADCAST_BIT, 7, .fields = copy},
    [WJ_SDMA_BROADCAST] = {"SDMA COPY_BROADCAST_LINEAR", 1 | BROADCAST_BIT, 0xffff | BROADCAST_BIT,
                           9, .fields = broadcast},
    [WJ_SDMA_RECTANGLE] = {"SDMA COPY_LINEAR_SUBWIN", OPCODE(1, 4), 13, .fields = rectangle},
    [WJ_SDMA_SWAP] = {"SDMA COPY_LINEAR_SWAP", OPCODE(1, 9), 7, .fields = swap},
    [WJ_SDMA_WRITE] = {"SDMA WRITE_UNTILED", OPCODE(2, 0), 4, .fields = write_linear},
    [WJ_SDMA_FENCE] = {"SDMA FENCE", OPCODE(5, 0), 4, .fields = fence},
    [WJ_SDMA_TRAP] = {"SDMA TRAP", OPCODE(6, 0), 2, .fields = NULL},
    [WJ_SDMA_POLL] = {"SDMA POLL_REGMEM", OPCODE(8, 0), 6, .fields = poll_memory},
    [WJ_SDMA_ATOMIC] = {"SDMA ATOMIC", OPCODE(10, 0), 8, .fields = atomic},
    [WJ_SDMA_FILL] = {"SDMA CONSTANT_FILL", OPCODE(11, 0), 5, .fields = fill},
    [WJ_SDMA_LOCAL_TIMESTAMP] = {"SDMA TIMESTAMP_GET", OPCODE(13, 1), 3, .fields = timestamp},
    [WJ_SDMA_GLOBAL_TIMESTAMP] = {"SDMA TIMESTAMP_GET_GLOBAL", OPCODE(13, 2), 3,
                                  .fields = timestamp},
    [WJ_SDMA_CACHE_CONTROL] = {"SDMA GCR_USER", OPCODE(17, 1), 5, WJ_GROUP_GFX10_ON, cache_control},
};
