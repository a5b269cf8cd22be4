#include "cli/features.h"

#include "cli/gpus.h"
#include "object/bundle.h"
#include "protocol/settings.h"
#include "util/log.h"

#include <stdlib.h>

void wj_check_features(const wj_target_id *id, const wj_device *model) {
    if (id->xnack == WJ_ON && !wj_facts[model->target].retries_faults)
        wj_reject("%s cannot have xnack+, since it does not retry faults", model->name);
    if (id->sram_ecc == WJ_ON && !(model->capability & WJ_CAPABILITY_SRAM_ECC))
        wj_reject("%s cannot have sramecc+, since it has no ECC", model->name);
}

static wj_feature ecc_wanted_by(const char *program, const wj_device *model) {
    char path[PATH_MAX];
    wj_bundle_targets targets = {0};
    if (program && wj_find_program(program, path))
        wj_read_bundle_targets(path, &targets);
    return wj_bundle_needs(&targets, model).sram_ecc;
}

void wj_settle_features(const wj_target_id *id, const char *program, wj_device *model) {
    if (id->xnack)
        setenv("HSA_XNACK", id->xnack == WJ_ON ? "1" : "0", 1);
    wj_feature ecc = id->sram_ecc ? id->sram_ecc : ecc_wanted_by(program, model);
    if (ecc == WJ_OFF)
        model->capability &= ~(uint32_t)WJ_CAPABILITY_SRAM_ECC;
    else if (ecc == WJ_ON)
        model->capability |= wj_presets[model->target].capability & WJ_CAPABILITY_SRAM_ECC;
}
