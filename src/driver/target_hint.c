#include "driver/target_hint.h"

#include "object/bundle.h"
#include "util/log.h"

#include <errno.h>
#include <stdio.h>

void wj_hint_at_other_target(const char *executable, const wj_device *device) {
    wj_bundle_targets targets;
    wj_read_bundle_targets(executable, &targets);
    if (!targets.count || wj_bundle_runs_on(&targets, device))
        return;
    char list[1024];
    for (size_t i = 0, length = 0; i < targets.count && length < sizeof list; i++)
        length += (size_t)snprintf(list + length, sizeof list - length, "%s%s", i ? ", " : "",
                                   targets.names[i]);
    wj_log("%s is built for %s, but the emulated GPU is %s: choose another with --gpu (wavejit "
           "gpus lists them), or rebuild with --offload-arch=%s",
           program_invocation_short_name, list, device->name, device->name);
}
