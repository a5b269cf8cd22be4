#include "daemon/status.h"

#include "util/json/json.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void add_gpu(json_object *gpus, const wj_server *server, uint32_t index) {
    const wj_device *device = &server->machine.devices[index];
    char address[WJ_PCI_ADDRESS_BYTES], unique_id[32];
    wj_device_pci_address(device, address);
    (void)snprintf(unique_id, sizeof unique_id, "0x%016" PRIx64, device->unique_id);
    json_object *gpu = wj_json_add_object(gpus, NULL);
    wj_json_add_number(gpu, "index", index);
    wj_json_add_text(gpu, "target", device->name);
    wj_json_add_text(gpu, "name", device->marketing_name);
    wj_json_add_number(gpu, "compute_units", device->compute_units);
    wj_json_add_number(gpu, "gpu_id", device->gpu_id);
    wj_json_add_number(gpu, "render_minor", device->render_minor);
    wj_json_add_text(gpu, "pci_address", address);
    wj_json_add_text(gpu, "unique_id", unique_id);
    wj_json_add_number(gpu, "vram_bytes", device->vram_bytes);
    wj_json_add_number(gpu, "vram_used_bytes", wj_ledger_used(server->ledger, index));
}

static void add_client(json_object *clients, const wj_server *server, const wj_client *client) {
    json_object *entry = wj_json_add_object(clients, NULL);
    wj_json_add_number(entry, "pid", (uint64_t)client->pid);
    wj_json_add_text(entry, "name", client->name);
    wj_json_add_number(entry, "launches", server->ledger->activity[client->account].launches);
    json_object *vram = wj_json_add_array(entry, "vram_used_bytes");
    for (uint32_t gpu = 0; gpu < server->machine.count; gpu++)
        wj_json_add_number(vram, NULL, server->ledger->vram[client->account][gpu]);
}

static void add_kernels(json_object *kernels, const wj_server *server, const wj_client *client) {
    wj_kernel_report kernel;
    for (unsigned place = 0; place < WJ_LISTED_KERNELS; place++) {
        if (!wj_activity_read(&server->ledger->activity[client->account], place, &kernel))
            continue;
        json_object *entry = wj_json_add_object(kernels, NULL);
        wj_json_add_number(entry, "pid", (uint64_t)client->pid);
        wj_json_add_number(entry, "gpu", kernel.gpu);
        wj_json_add_text(entry, "symbol", kernel.name);
        wj_json_add_triple(entry, "grid", kernel.grid);
        wj_json_add_triple(entry, "workgroup", kernel.workgroup);
        wj_json_add_number(entry, "milliseconds", (wj_now() - kernel.start) / 1000000);
    }
}

static json_object *describe(const wj_server *server) {
    json_object *root = wj_json_object();
    wj_json_add_text(root, "version", WJ_VERSION);
    wj_json_add_number(root, "pid", (uint64_t)getpid());
    wj_json_add_text(root, "folder", server->folder);
    wj_json_add_number(root, "clients_served", server->clients_served);
    json_object *gpus = wj_json_add_array(root, "gpus");
    json_object *clients = wj_json_add_array(root, "clients");
    json_object *kernels = wj_json_add_array(root, "kernels");
    for (uint32_t gpu = 0; gpu < server->machine.count; gpu++)
        add_gpu(gpus, server, gpu);
    for (uint32_t account = 0; account < server->account_limit; account++) {
        const wj_client *client = &server->clients[account];
        if (client->socket >= 0 && client->uses_gpus) {
            add_client(clients, server, client);
            add_kernels(kernels, server, client);
        }
    }
    return root;
}

bool wj_answer_status(wj_request *request) {
    wj_server_settle(request->server, request->client);
    json_object *status = describe(request->server);
    int file = memfd_create("wavejit-status", MFD_CLOEXEC);
    bool written =
        file >= 0 && json_object_to_fd(file, status, 0) == 0 && !lseek(file, 0, SEEK_SET);
    json_object_put(status);
    bool sent = written ? wj_answer(request, file)
                        : wj_refuse(request->client, "it has no room for the answer");
    if (file >= 0)
        close(file);
    return sent;
}
