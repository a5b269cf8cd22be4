#include "driver/program_target.h"

#include "object/bundle.h"
#include "util/log.h"

#include <errno.h>
#include <stdio.h>

bool wj_examine_program(const char *executable, const wj_device *device) {
    wj_bundle_targets targets;
    wj_read_bundle_targets(executable, &targets);
    wj_target_id needs = wj_bundle_needs(&targets, device);
    bool has_ecc = device->capability & WJ_CAPABILITY_SRAM_ECC;
    if (!targets.count || (*needs.processor && wj_feature_allows(needs.sram_ecc, has_ecc)))
        return needs.xnack == WJ_ON;
    char list[1024];
    for (size_t i = 0, length = 0; i < targets.count && length < sizeof list; i++)
        length += (size_t)snprintf(list + length, sizeof list - length, "%s%s", i ? ", " : "",
                                   targets.names[i]);
    wj_log("%s is built for %s, but the emulated GPU is %s%s: choose another with --gpu (wavejit "
           "gpus lists them), or rebuild with --offload-arch=%s",
           program_invocation_short_name, list, device->name,
           !*needs.processor ? ""
           : has_ecc         ? ":sramecc+"
                             : ":sramecc-",
           device->name);
    return false;
}
