#include "driver/debug_link.h"

#include "driver/process.h"
#include "util/untraced.h"
#include "util/util.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

uint64_t wj_debug_memory_of(const wj_debug_args *args, uint64_t *bytes) {
    switch (args->operation) {
    case WJ_DEBUG_ENABLE: *bytes = args->enable.info_bytes; return args->enable.info;
    case WJ_DEBUG_QUERY_EXCEPTION: *bytes = args->query.info_bytes; return args->query.info;
    case WJ_DEBUG_SUSPEND_QUEUES:
        *bytes = args->list.count * sizeof(uint32_t);
        return args->list.entries;
    case WJ_DEBUG_RESUME_QUEUES:
        *bytes = args->resume.count * sizeof(uint32_t);
        return args->resume.entries;
    case WJ_DEBUG_LIST_QUEUES:
    case WJ_DEBUG_LIST_DEVICES:
        *bytes = (uint64_t)args->list.count * args->list.entry_bytes;
        return args->list.entries;
    default: *bytes = 0; return 0;
    }
}

void wj_put_debug_entry(wj_debug_message *message, uint32_t index, const void *entry,
                        size_t bytes) {
    size_t stride = message->args.list.entry_bytes;
    if (index < message->args.list.count)
        memcpy(message->memory + index * stride, entry, WJ_MIN(bytes, stride));
}

void wj_end_debug_entries(wj_debug_message *message, uint32_t count, size_t entry_bytes) {
    message->args.list.count = count;
    message->args.list.entry_bytes = (uint32_t)WJ_MIN(message->args.list.entry_bytes, entry_bytes);
}

void wj_list_debug_devices(wj_debug_message *message, const wj_machine *machine) {
    for (uint32_t i = 0; i < machine->count; i++) {
        const wj_device *device = &machine->devices[i];
        uint32_t chiplets = wj_device_equal_chiplets(device);
        const wj_device_entry entry = {
            WJ_APERTURE_FIELDS,
            .gpu_id = device->gpu_id,
            .location_id = device->pci_location,
            .vendor_id = device->vendor_id,
            .device_id = device->device_id,
            .revision_id = device->pci_revision,
            .subsystem_vendor_id = device->vendor_id,
            .subsystem_device_id = device->device_id,
            .firmware_version = device->firmware_version,
            .target_version = device->target_version,
            .simds = device->compute_units * device->simds_per_unit,
            .waves_per_simd = device->waves_per_simd,
            .arrays = device->shader_engines / chiplets * device->arrays_per_engine,
            .arrays_per_engine = device->arrays_per_engine,
            .chiplets = chiplets,
            .capability = device->capability | WJ_DEBUG_CAPABILITIES,
            .debug_properties = WJ_DEBUG_PROPERTIES,
            .more_capability = device->more_capability,
        };
        wj_put_debug_entry(message, i, &entry, sizeof entry);
    }
    wj_end_debug_entries(message, machine->count, sizeof(wj_device_entry));
}

struct sockaddr_un wj_debug_address(pid_t target) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    (void)snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "wavejit-debugger-of-%d",
                   target);
    return address;
}

static bool read_start(int folder, const char *path, char *text, size_t size) {
    int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        close(file);
    text[WJ_MAX(length, 0)] = '\0';
    return length > 0;
}

static pid_t read_status(pid_t thread, const char *key) {
    char path[32], text[1024];
    (void)snprintf(path, sizeof path, "/proc/%d/status", thread);
    const char *found = read_start(AT_FDCWD, path, text, sizeof text) ? strstr(text, key) : NULL;
    return found ? (pid_t)strtol(found + strlen(key), NULL, 10) : -1;
}

pid_t wj_tracer_of(pid_t target) {
    pid_t thread = read_status(target, "\nTracerPid:");
    return thread > 0 ? read_status(thread, "\nTgid:") : thread;
}

struct ucred wj_debug_peer(int socket) {
    struct ucred peer = {0};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

bool wj_thread_is_named(int folder, const char *id, const char *name) {
    char path[32], text[32];
    size_t prefix = strlen(WJ_THREAD_PREFIX);
    return snprintf(path, sizeof path, "%s/comm", id) < (int)sizeof path &&
           read_start(folder, path, text, sizeof text) &&
           strncmp(text, WJ_THREAD_PREFIX, prefix) == 0 &&
           strncmp(text + prefix, name, strlen(name)) == 0;
}
