// Memory that several processes hold, as the daemon and its clients speak of it.
//
// A share is a block of its owner's arena. It lasts while any client holds it, or any dmabuf
// descriptor for it is open, whether or not the owner is still there.
#pragma once

#include <stdint.h>

typedef enum {
    WJ_SHARE_OFFER,   // Brings the arena's descriptor. The answer gives the id; the owner holds it.
    WJ_SHARE_HOLD,    // The answer brings the arena's descriptor.
    WJ_SHARE_LET_GO,  // If others still hold it, the daemon takes over the owner's VRAM charge.
    WJ_SHARE_COLLECT, // Gives back to its owner a block that nobody holds, or fails with ENOENT.
    WJ_SHARE_EXPORT,  // The answer brings a dmabuf descriptor.
    WJ_SHARE_IDENTIFY, // Brings a dmabuf descriptor instead of an id.
    WJ_SHARE_DESCRIBE,
    WJ_SHARE_ANNOTATE, // Replaces the metadata.
    WJ_SHARE_OPERATION_COUNT,
} wj_share_operation;

// What GEM_METADATA attaches to a buffer. Only programs interpret it.
typedef struct {
    uint64_t flags;
    uint64_t tiling;
    uint32_t size;
    uint32_t words[64];
} wj_share_metadata;

typedef struct {
    uint64_t id;     // Never 0, and unlikely to mean anything to another daemon.
    uint64_t offset; // In the arena.
    uint64_t size;
    uint64_t vram_bytes; // What it costs its GPU.
    uint32_t gpu;
    uint32_t kfd_flags;
    wj_share_metadata metadata;
} wj_share;

// Every successful answer holds the whole share.
typedef struct {
    uint32_t operation;
    int32_t error; // An errno value, in the answer.
    wj_share share;
} wj_share_message;
