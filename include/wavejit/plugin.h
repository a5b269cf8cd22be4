// The interface of wavejit's plugins: shared objects that the daemon loads, and tells what programs
// do. docs/plugins.md is the guide.
//
// Later versions only add members at the ends of these structures, so a plugin keeps working with
// every later wavejit. All calls come from one thread, and pointers in an event last for that call.
#ifndef WAVEJIT_PLUGIN_H
#define WAVEJIT_PLUGIN_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WAVEJIT_PLUGIN_VERSION 1

// What the daemon offers a plugin. It lasts until `stop` returns.
typedef struct wavejit_host {
    // A member of the plugin's object in the configuration, or NULL. What is not a string comes as
    // JSON.
    const char *(*option)(const struct wavejit_host *host, const char *key);
    // Writes one line to every sink, and adds its newline.
    __attribute__((format(printf, 2, 3))) void (*print)(const struct wavejit_host *host,
                                                        const char *format, ...);
    // Says why `start` is about to fail.
    __attribute__((format(printf, 2, 3))) void (*complain)(const struct wavejit_host *host,
                                                           const char *format, ...);
} wavejit_host;

// A process that uses the GPUs.
typedef struct wavejit_client {
    int32_t pid; // 0 if the daemon cannot see it.
    const char *name;
    void *data; // The plugin's own, from when the client joins until it leaves. NULL at first.
} wavejit_client;

typedef struct wavejit_dispatch {
    const char *kernel; // Demangled where that is possible, or "" if the code has no symbol.
    const char *symbol; // Mangled.
    uint32_t gpu;       // Among all of the daemon's, whichever the client can see.
    uint32_t grid[3];   // In work-items.
    uint32_t workgroup[3];
    uint32_t vgprs; // As allocated.
    uint32_t sgprs;
    uint32_t lds_bytes;     // For each workgroup.
    uint32_t scratch_bytes; // For each work-item.
    uint64_t queue;         // Tells one client's queues apart.
    uint64_t start_ns;      // CLOCK_MONOTONIC.
    uint64_t end_ns;        // 0 until it has finished.
} wavejit_dispatch;

// Any function may be NULL.
typedef struct wavejit_plugin {
    uint32_t version; // WAVEJIT_PLUGIN_VERSION.
    // Returning false keeps the daemon from starting.
    bool (*start)(const wavejit_host *host);
    void (*stop)(void);
    void (*client_joined)(wavejit_client *client);
    void (*client_left)(wavejit_client *client);
    // The kernel runs once this returns.
    void (*dispatch_started)(wavejit_client *client, const wavejit_dispatch *dispatch);
    // The program sees the kernel's end once this returns. One that faults never finishes.
    void (*dispatch_finished)(wavejit_client *client, const wavejit_dispatch *dispatch);
} wavejit_plugin;

// What a plugin defines.
extern __attribute__((visibility("default"))) const wavejit_plugin wavejit_plugin_definition;

#ifdef __cplusplus
}
#endif

#endif
