// How fast the emulator ran each kernel, each client's kernels, and all of them.
#include <wavejit/plugin.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    uint64_t kernels;
    double work_items; // A grid may hold more than 2^64.
    uint64_t nanoseconds;
} tally;

static const wavejit_host *host;
static tally total;

static bool start(const wavejit_host *given) {
    host = given;
    return true;
}

static void add(tally *sum, tally part) {
    sum->kernels += part.kernels;
    sum->work_items += part.work_items;
    sum->nanoseconds += part.nanoseconds;
}

static const char *describe(tally sum) {
    static char text[256];
    double seconds = (double)sum.nanoseconds / 1e9;
    (void)snprintf(text, sizeof text, "work_items=%.0f seconds=%.9f work_items_per_second=%.0f",
                   sum.work_items, seconds, sum.nanoseconds ? sum.work_items / seconds : 0);
    return text;
}

static void client_joined(wavejit_client *client) {
    client->data = calloc(1, sizeof(tally));
}

static void dispatch_finished(wavejit_client *client, const wavejit_dispatch *dispatch) {
    tally one = {1, (double)dispatch->grid[0] * dispatch->grid[1] * dispatch->grid[2],
                 dispatch->end_ns - dispatch->start_ns};
    add(&total, one);
    if (client->data)
        add(client->data, one);
    host->print(host, "kernel pid=%d gpu=%u %s name=%s", client->pid, dispatch->gpu, describe(one),
                dispatch->kernel);
}

static void client_left(wavejit_client *client) {
    tally *sum = client->data;
    if (sum && sum->kernels)
        host->print(host, "client pid=%d kernels=%" PRIu64 " %s name=%s", client->pid, sum->kernels,
                    describe(*sum), client->name);
    free(sum);
}

static void stop(void) {
    host->print(host, "total kernels=%" PRIu64 " %s", total.kernels, describe(total));
}

const wavejit_plugin wavejit_plugin_definition = {
    .version = WAVEJIT_PLUGIN_VERSION,
    .start = start,
    .stop = stop,
    .client_joined = client_joined,
    .client_left = client_left,
    .dispatch_finished = dispatch_finished,
};
