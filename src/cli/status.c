#include "cli/status.h"

#include "cli/command.h"
#include "daemon/daemon.h"
#include "protocol/runtime_folder.h"
#include "protocol/wire.h"
#include "util/demangle.h"
#include "util/json/json.h"
#include "util/log.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static json_object *ask(const char *name) {
    char folder[PATH_MAX];
    int socket = wj_daemon_connect(name, folder);
    if (socket < 0)
        return NULL;
    wj_message message = {.type = WJ_MESSAGE_STATUS};
    int file = -1;
    bool answered = wj_wire_ask(socket, &message, -1, &file);
    json_object *status = answered ? json_object_from_fd(file) : NULL;
    if (!status)
        wj_log("the daemon in %s gave no status: %s", folder,
               answered ? "its answer is not JSON" : message.refusal);
    return status;
}

static uint64_t element(json_object *object, const char *key, size_t index) {
    return json_object_get_uint64(wj_json_element(object, key, index));
}

// Demangling needs the C++ runtime, which would double the daemon's size.
static void name_kernels(json_object *status) {
    json_object *kernels = json_object_object_get(status, "kernels");
    for (size_t i = 0; i < json_object_array_length(kernels); i++) {
        json_object *kernel = json_object_array_get_idx(kernels, i);
        wj_demangle_load_runtime();
        char *name = wj_demangle(wj_json_text(kernel, "symbol"));
        wj_json_add_text(kernel, "name", name);
        free(name);
    }
}

static uint64_t mebibytes(uint64_t bytes) {
    return (bytes + (1 << 20) - 1) >> 20;
}

static void print_gpu(json_object *gpu) {
    printf("%3s  %-8s %4s  %-12s %9" PRIu64 " %9" PRIu64 "  %s\n", wj_json_text(gpu, "index"),
           wj_json_text(gpu, "target"), wj_json_text(gpu, "compute_units"),
           wj_json_text(gpu, "pci_address"), mebibytes(wj_json_number(gpu, "vram_used_bytes")),
           mebibytes(wj_json_number(gpu, "vram_bytes")), wj_json_text(gpu, "name"));
}

static void print_client(json_object *client) {
    printf("%7s  %-16s %9s ", wj_json_text(client, "pid"), wj_json_text(client, "name"),
           wj_json_text(client, "launches"));
    size_t gpus = json_object_array_length(json_object_object_get(client, "vram_used_bytes"));
    for (size_t gpu = 0; gpu < gpus; gpu++)
        printf(" %" PRIu64, mebibytes(element(client, "vram_used_bytes", gpu)));
    putchar('\n');
}

static void print_kernel(json_object *kernel) {
    char grid[64];
    (void)snprintf(grid, sizeof grid, "%" PRIu64 "x%" PRIu64 "x%" PRIu64,
                   element(kernel, "grid", 0), element(kernel, "grid", 1),
                   element(kernel, "grid", 2));
    printf("%7s  %3s %9.3f  %-16s %s\n", wj_json_text(kernel, "pid"), wj_json_text(kernel, "gpu"),
           (double)wj_json_number(kernel, "milliseconds") / 1000, grid,
           wj_json_text(kernel, "name"));
}

static const struct {
    const char *key;
    const char *heading;
    const char *if_empty;
    void (*print_row)(json_object *row);
} tables[] = {
    {"gpus", "GPU  TARGET    CUS  PCI           USED MiB TOTAL MiB  NAME", "No GPUs.", print_gpu},
    {"clients", "    PID  CLIENT            LAUNCHES  MiB ON EACH GPU", "No clients.",
     print_client},
    {"kernels", "    PID  GPU   SECONDS  GRID             KERNEL", "No kernels are running.",
     print_kernel},
};

static void print_tables(json_object *status) {
    printf("wavejit %s, pid %s, in %s\n", wj_json_text(status, "version"),
           wj_json_text(status, "pid"), wj_json_text(status, "folder"));
    for (size_t i = 0; i < WJ_COUNT(tables); i++) {
        json_object *rows = json_object_object_get(status, tables[i].key);
        size_t count = json_object_array_length(rows);
        printf("\n%s\n", count ? tables[i].heading : tables[i].if_empty);
        for (size_t row = 0; row < count; row++)
            tables[i].print_row(json_object_array_get_idx(rows, row));
    }
}

int wj_status_command(char **arguments) {
    bool as_json = false;
    const char *folder = NULL;
    for (; *arguments; arguments++) {
        if (strcmp(*arguments, "--json") == 0) {
            as_json = true;
        } else if (**arguments && **arguments != '-' && !folder) {
            folder = *arguments;
        } else {
            wj_log("unexpected '%s'; the usage is wavejit status [--json] [FOLDER]", *arguments);
            return WJ_EXIT_USAGE;
        }
    }
    json_object *status = ask(folder ? folder : wj_current_daemon());
    if (!status)
        return EXIT_FAILURE;
    name_kernels(status);
    if (as_json)
        puts(wj_json_format(status));
    else
        print_tables(status);
    return wj_finish_output();
}
