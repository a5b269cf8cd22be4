// As the compute engine reads them. From PAL's *_mec_pm4_packets.h and *_registers.h, and Linux's
// soc15d.h and nvd.h.
#include "gpu/pm4_layouts.h"

#define OPCODE(number) 3U << 30 | (number) << 8, 0xc000ff00

#define HEADER                                                                                     \
    WJ_FIELD("predicate", 0, 0, 1, WJ_REFUSED), WJ_FIELD("shader_type", 0, 1, 1, WJ_HINT),         \
        WJ_FIELD("reset_filter_cam", 0, 2, 1, WJ_HINT), WJ_FIELD("count", 0, 16, 14, WJ_HONOURED)

// The register COMPUTE_DISPATCH_INITIATOR.
#define INITIATOR(word)                                                                            \
    WJ_FIELD("COMPUTE_SHADER_EN", word, 0, 1, 1 << 1),                                             \
        WJ_FIELD("PARTIAL_TG_EN", word, 1, 1, WJ_HONOURED),                                        \
        WJ_FIELD("FORCE_START_AT_000", word, 2, 1, WJ_HONOURED),                                   \
        WJ_FIELD("ORDERED_APPEND_ENBL", word, 3, 1, WJ_REFUSED),                                   \
        WJ_FIELD("ORDERED_APPEND_MODE", word, 4, 1, WJ_REFUSED),                                   \
        WJ_FIELD("USE_THREAD_DIMENSIONS", word, 5, 1, WJ_HONOURED),                                \
        WJ_FIELD("ORDER_MODE", word, 6, 1, WJ_HINT),                                               \
        WJ_FIELD("SCALAR_L1_INV_VOL", word, 10, 1, WJ_HINT),                                       \
        WJ_FIELD("VECTOR_L1_INV_VOL", word, 11, 1, WJ_HINT),                                       \
        {"PING_PONG_EN", word, 12, 1, WJ_HINT, WJ_GROUP_GFX12},                                    \
        WJ_FIELD("TUNNEL_ENABLE", word, 13, 1, WJ_HINT),                                           \
        WJ_FIELD("RESTORE", word, 14, 1, WJ_REFUSED),                                              \
        {"CS_W32_EN", word, 15, 1, WJ_HONOURED, WJ_GROUP_GFX10_ON},                                \
        WJ_FIELD("AMP_SHADER_EN", word, 16, 1, WJ_REFUSED),                                        \
        WJ_FIELD("DISABLE_DISP_PREMPT_EN", word, 17, 1, WJ_HINT),                                  \
        {"INTERLEAVE_2D_EN", word, 18, 1, WJ_REFUSED, WJ_GROUP_GFX12},                             \
        {"WGS_DISPATCH", word, 19, 1, WJ_REFUSED, WJ_GROUP_GFX12}, {                               \
        "TTRACE_QUEUE_ID", word, 29, 3, WJ_HINT, WJ_GROUP_GFX12                                    \
    }

static const wj_packet_field header_alone[] = {HEADER, {0}};
static const wj_packet_field dispatch_direct[] = {HEADER, INITIATOR(4), {0}};
static const wj_packet_field dispatch_indirect[] = {HEADER, INITIATOR(3), {0}};

static const wj_packet_field set_registers[] = {
    HEADER,
    WJ_FIELD("reg_offset", 1, 0, 16, WJ_HONOURED),
    WJ_FIELD("vmid_shift", 1, 23, 5, WJ_REFUSED),
    WJ_FIELD("index", 1, 28, 4, WJ_REFUSED),
    {0},
};

static const wj_packet_field predicate[] = {
    HEADER,
    WJ_FIELD("exec_count", 1, 0, 14, WJ_HONOURED),
    WJ_FIELD("virtual_xcc_id_select", 1, 24, 8, WJ_HONOURED),
    {0},
};

static const wj_packet_field write_data[] = {
    HEADER,
    WJ_FIELD("dst_sel", 1, 8, 4, 1 << 2 | 1 << 5), // Memory, through the cache or not.
    WJ_FIELD("addr_incr", 1, 16, 1, WJ_HONOURED),
    WJ_FIELD("resume_vf", 1, 19, 1, WJ_REFUSED),
    WJ_FIELD("wr_confirm", 1, 20, 1, WJ_HINT),
    WJ_FIELD("mode", 1, 21, 1, WJ_REFUSED),
    WJ_FIELD("aid_id", 1, 22, 2, WJ_REFUSED),
    WJ_FIELD("cache_policy", 1, 24, 3, WJ_HINT),
    WJ_FIELD("engine_sel", 1, 30, 2, WJ_HINT),
    {0},
};

static const wj_packet_field wait_for[] = {
    HEADER,
    WJ_FIELD("function", 1, 0, 3, 0x7f),
    WJ_FIELD("mem_space", 1, 4, 2, 1 << 0 | 1 << 1),
    WJ_FIELD("operation", 1, 6, 2, 1 << 0 | 1 << 1 | 1 << 3), // 3 is a wait that may be preempted.
    WJ_FIELD("engine_sel", 1, 8, 2, WJ_HINT),
    WJ_FIELD("mes_intr_pipe", 1, 22, 2, WJ_REFUSED),
    WJ_FIELD("mes_action", 1, 24, 1, WJ_REFUSED),
    WJ_FIELD("cache_policy", 1, 25, 2, WJ_HINT),
    WJ_FIELD("poll_interval", 6, 0, 16, WJ_HINT),
    WJ_FIELD("optimize_ace_offload_mode", 6, 31, 1, WJ_HINT),
    {0},
};

static const wj_packet_field indirect_buffer[] = {
    HEADER,
    WJ_FIELD("ib_base_lo", 1, 2, 30, WJ_HONOURED),
    WJ_FIELD("ib_size", 3, 0, 20, WJ_HONOURED),
    WJ_FIELD("chain", 3, 20, 1, WJ_HONOURED),
    WJ_FIELD("offload_polling", 3, 21, 1, WJ_HINT),
    WJ_FIELD("valid", 3, 23, 1, 1 << 1),
    WJ_FIELD("vmid", 3, 24, 4, WJ_REFUSED),
    WJ_FIELD("cache_policy", 3, 28, 2, WJ_HINT),
    WJ_FIELD("priv", 3, 31, 1, WJ_REFUSED),
    {0},
};

// Events of these two indexes flush or wait. The others write samples of counters to memory.
static const wj_packet_field event_write[] = {
    HEADER,
    WJ_FIELD("event_type", 1, 0, 6, WJ_HINT),
    WJ_FIELD("event_index", 1, 8, 4, 1 << 0 | 1 << 4),
    WJ_FIELD("samp_plst_cntr_mode", 1, 29, 2, WJ_REFUSED),
    WJ_FIELD("offload_enable", 1, 31, 1, WJ_HINT),
    {0},
};

static const wj_packet_field release[] = {
    HEADER,
    WJ_FIELD("event_type", 1, 0, 6, WJ_HINT),
    {"wait_sync", 1, 7, 1, WJ_HINT, WJ_GROUP_GFX12},
    WJ_FIELD("event_index", 1, 8, 4, 1 << 5 | 1 << 6), // The end of the pipe, or of shaders.
    WJ_FIELD("gcr_cntl", 1, 12, 13, WJ_HINT),
    WJ_FIELD("cache_policy", 1, 25, 2, WJ_HINT),
    {"pq_exe_status", 1, 28, 1, WJ_REFUSED, WJ_GROUP_GFX10_ON},
    {"pq_exe_status", 1, 29, 1, WJ_REFUSED, WJ_GROUP_GFX9},
    WJ_FIELD("glk_inv", 1, 30, 1, WJ_HINT),
    WJ_FIELD("pws_enable", 1, 31, 1, WJ_REFUSED),
    WJ_FIELD("dst_sel", 2, 16, 2, 1 << 0 | 1 << 1), // The others are a queue's registers.
    WJ_FIELD("mes_intr_pipe", 2, 20, 2, WJ_REFUSED),
    WJ_FIELD("mes_action_id", 2, 22, 2, WJ_REFUSED),
    WJ_FIELD("int_sel", 2, 24, 3, 0x1f), // 5 and 6 interrupt after a comparison.
    WJ_FIELD("data_sel", 2, 29, 3, 0xf), // From 4 on are other clocks, and GDS.
    {0},
};

const wj_packet_layout wj_pm4_layouts[WJ_PM4_KINDS] = {
    [WJ_PM4_NOP] = {"PM4 NOP", OPCODE(0x10), 1, .fields = header_alone},
    [WJ_PM4_SET_SH_REG] = {"PM4 SET_SH_REG", OPCODE(0x76), 2, .fields = set_registers},
    [WJ_PM4_SET_UCONFIG_REG] = {"PM4 SET_UCONFIG_REG", OPCODE(0x79), 2, .fields = set_registers},
    [WJ_PM4_DISPATCH_DIRECT] = {"PM4 DISPATCH_DIRECT", OPCODE(0x15), 5, .fields = dispatch_direct},
    [WJ_PM4_DISPATCH_INDIRECT] = {"PM4 DISPATCH_INDIRECT", OPCODE(0x16), 4,
                                  .fields = dispatch_indirect},
    [WJ_PM4_PRED_EXEC] = {"PM4 PRED_EXEC", OPCODE(0x23), 2, .fields = predicate},
    [WJ_PM4_WRITE_DATA] = {"PM4 WRITE_DATA", OPCODE(0x37), 4, .fields = write_data},
    [WJ_PM4_WAIT_REG_MEM] = {"PM4 WAIT_REG_MEM", OPCODE(0x3c), 7, .fields = wait_for},
    [WJ_PM4_INDIRECT_BUFFER] = {"PM4 INDIRECT_BUFFER", OPCODE(0x3f), 4, .fields = indirect_buffer},
    [WJ_PM4_EVENT_WRITE] = {"PM4 EVENT_WRITE", OPCODE(0x46), 2, .fields = event_write},
    [WJ_PM4_RELEASE_MEM] = {"PM4 RELEASE_MEM", OPCODE(0x49), 7, .fields = release},
    // Its whole body is about caches.
    [WJ_PM4_SHORT_ACQUIRE_MEM] = {"PM4 ACQUIRE_MEM", OPCODE(0x58), 7, WJ_GROUP_GFX9, header_alone},
    [WJ_PM4_ACQUIRE_MEM] = {"PM4 ACQUIRE_MEM", OPCODE(0x58), 8, WJ_GROUP_GFX10_ON, header_alone},
};
