// AQL packets: HSA's own, and AMD's two vendor formats.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    WJ_PACKET_VENDOR,
    WJ_PACKET_INVALID,
    WJ_PACKET_DISPATCH,
    WJ_PACKET_BARRIER_AND,
    WJ_PACKET_AGENT_DISPATCH,
    WJ_PACKET_BARRIER_OR,
};
enum { WJ_VENDOR_PM4 = 1, WJ_VENDOR_BARRIER_VALUE };
enum { WJ_SIGNAL_EQ, WJ_SIGNAL_NE, WJ_SIGNAL_LT, WJ_SIGNAL_GTE };

// In a packet's flags: it starts only when every earlier packet has finished.
#define WJ_PACKET_BARRIER_BIT 1

// Each view spans the packet, because an initialiser clears only the view that it names.
typedef union {
    struct {
        uint32_t first_word; // Written last, to publish the packet.
        uint32_t rest[15];
    };
    struct {
        uint8_t type;
        uint8_t flags;
        uint8_t setup; // A dispatch's dimensions, or a vendor packet's format.
        uint8_t body[53];
        uint64_t completion_signal;
    };
    struct {
        uint32_t header;
        uint16_t workgroup[3];
        uint16_t reserved;
        uint32_t grid[3];
        uint32_t private_bytes;
        uint32_t lds_bytes;
        uint64_t descriptor;
        uint64_t arguments;
        uint8_t rest[16];
    } dispatch;
    struct {
        uint64_t header;
        uint64_t signals[5];
        uint8_t rest[16];
    } barrier;
    struct {
        uint64_t header;
        uint64_t signal;
        int64_t value;
        int64_t mask;
        uint32_t condition;
        uint8_t rest[28];
    } barrier_value;
    struct {
        uint32_t header;
        uint32_t jump[4]; // A PM4 INDIRECT_BUFFER command.
        uint8_t rest[44];
    } pm4;
} wj_packet;

_Static_assert(sizeof(wj_packet) == 64, "an AQL packet");

static inline bool wj_signal_condition_holds(uint32_t condition, int64_t value, int64_t reference) {
    switch (condition) {
    case WJ_SIGNAL_EQ: return value == reference;
    case WJ_SIGNAL_NE: return value != reference;
    case WJ_SIGNAL_LT: return value < reference;
    default: return value >= reference;
    }
}
