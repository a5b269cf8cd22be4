// A line for each kernel as it starts, so that the last one names a kernel that hangs or faults.
#include <wavejit/plugin.h>

static const wavejit_host *host;

static bool start(const wavejit_host *given) {
    host = given;
    return true;
}

static void client_joined(wavejit_client *client) {
    host->print(host, "join pid=%d name=%s", client->pid, client->name);
}

static void client_left(wavejit_client *client) {
    host->print(host, "leave pid=%d name=%s", client->pid, client->name);
}

static void dispatch_started(wavejit_client *client, const wavejit_dispatch *dispatch) {
    host->print(host,
                "dispatch pid=%d gpu=%u grid=%ux%ux%u workgroup=%ux%ux%u vgprs=%u sgprs=%u lds=%u "
                "scratch=%u name=%s",
                client->pid, dispatch->gpu, dispatch->grid[0], dispatch->grid[1], dispatch->grid[2],
                dispatch->workgroup[0], dispatch->workgroup[1], dispatch->workgroup[2],
                dispatch->vgprs, dispatch->sgprs, dispatch->lds_bytes, dispatch->scratch_bytes,
                dispatch->kernel);
}

const wavejit_plugin wavejit_plugin_definition = {
    .version = WAVEJIT_PLUGIN_VERSION,
    .start = start,
    .client_joined = client_joined,
    .client_left = client_left,
    .dispatch_started = dispatch_started,
};
