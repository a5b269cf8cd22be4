// Target ids, as in "gfx90a:sramecc+:xnack-". A feature that is not named may be on or off.
#pragma once

#include "target/device.h"

typedef enum { WJ_EITHER, WJ_ON, WJ_OFF } wj_feature;

typedef struct {
    char processor[64];
    wj_feature xnack, sram_ecc;
} wj_target_id;

// Returns false for a feature that is unknown, has no sign, or is named twice.
bool wj_parse_target_id(const char *text, wj_target_id *id);

static inline bool wj_feature_allows(wj_feature feature, bool is_on) {
    return feature != (is_on ? WJ_OFF : WJ_ON);
}

enum { WJ_CAPABILITY_SRAM_ECC = 1 << 26 };

// Whether the chip has ECC, and this GPU has it switched off.
bool wj_device_disables_ecc(const wj_device *device);

// That of the GPUs of this process, which are all of one model.
extern bool wj_ecc_is_disabled;
