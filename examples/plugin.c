// A plugin that points out kernels whose workgroups leave lanes unused.
//
//   cc -shared -fPIC -I include examples/plugin.c -o lanes.so
//   wavejit --plugin ./lanes.so -- ./program
#include <wavejit/plugin.h>

#include <stdlib.h>

static const wavejit_host *host;
static unsigned long wave_size = 64;

static bool start(const wavejit_host *given) {
    host = given;
    const char *option = host->option(host, "wave_size");
    if (option)
        wave_size = strtoul(option, NULL, 10);
    if (wave_size == 32 || wave_size == 64)
        return true;
    host->complain(host, "wave_size must be 32 or 64, not %s", option);
    return false;
}

static void dispatch_started(wavejit_client *client, const wavejit_dispatch *dispatch) {
    unsigned items = dispatch->workgroup[0] * dispatch->workgroup[1] * dispatch->workgroup[2];
    if (items % wave_size)
        host->print(host, "%s leaves %lu lanes of each workgroup unused in %s", client->name,
                    wave_size - items % wave_size, dispatch->kernel);
}

const wavejit_plugin wavejit_plugin_definition = {
    .version = WAVEJIT_PLUGIN_VERSION,
    .start = start,
    .dispatch_started = dispatch_started,
};
