// The arguments of KFD's RUNTIME_ENABLE and DBG_TRAP, as of its version 1.13. The build's headers
// may be older.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t debug_list;
    uint32_t mode, capabilities;
} wj_runtime_enable_args;

typedef struct {
    uint64_t debug_list;
    uint32_t is_enabled, sets_up_ttmps;
} wj_runtime_info;

typedef enum {
    WJ_DEBUG_ENABLE,
    WJ_DEBUG_DISABLE,
    WJ_DEBUG_SEND_RUNTIME_EVENT,
    WJ_DEBUG_SET_EXCEPTIONS,
    WJ_DEBUG_SET_LAUNCH_OVERRIDE,
    WJ_DEBUG_SET_LAUNCH_MODE,
    WJ_DEBUG_SUSPEND_QUEUES,
    WJ_DEBUG_RESUME_QUEUES,
    WJ_DEBUG_SET_WATCH,
    WJ_DEBUG_CLEAR_WATCH,
    WJ_DEBUG_SET_FLAGS,
    WJ_DEBUG_QUERY_EVENT,
    WJ_DEBUG_QUERY_EXCEPTION,
    WJ_DEBUG_LIST_QUEUES,
    WJ_DEBUG_LIST_DEVICES,
    WJ_DEBUG_OPERATIONS,
} wj_debug_operation;

typedef struct {
    uint32_t pid, operation;
    union {
        struct {
            uint64_t exceptions, info;
            uint32_t info_bytes, notifier;
        } enable;
        struct { // To send, to set or to query.
            uint64_t exceptions;
            uint32_t gpu_id, queue_id;
        } event;
        struct {
            uint32_t mode, enabled, supported;
        } override;
        uint32_t launch_mode, flags;
        struct { // To suspend, it is of ids, and the last is a time of grace.
            uint64_t cleared_exceptions, entries;
            uint32_t count, entry_bytes;
        } list;
        struct {
            uint64_t entries;
            uint32_t count;
        } resume;
        struct {
            uint64_t address;
            uint32_t mode, mask, gpu_id, id;
        } watch;
        struct {
            uint32_t gpu_id, id;
        } unwatch;
        struct {
            uint64_t info;
            uint32_t info_bytes, source, code, clears;
        } query;
    };
} wj_debug_args;

// Added to the id of a queue that could not be suspended or resumed.
#define WJ_QUEUE_HAS_ERROR (1U << 30)
#define WJ_QUEUE_IS_INVALID (1U << 31)

typedef struct {
    uint64_t exceptions, ring, write_pointer, read_pointer, save_area;
    uint32_t queue_id, gpu_id, ring_bytes, type, save_area_bytes, reserved;
} wj_queue_entry;

typedef struct {
    uint64_t exceptions, lds_base, lds_limit, scratch_base, scratch_limit, gpuvm_base, gpuvm_limit;
    uint32_t gpu_id, location_id, vendor_id, device_id, revision_id;
    uint32_t subsystem_vendor_id, subsystem_device_id, firmware_version, target_version;
    uint32_t simds, waves_per_simd, arrays, arrays_per_engine, chiplets;
    uint32_t capability, debug_properties, more_capability, reserved;
} wj_device_entry;
