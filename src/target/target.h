// The chips that wavejit knows. targets.toml lists them, and explains each of wj_target_facts.
#pragma once

#include "target/targets.h"

// A bit for each target. Tables of encodings make these from the WJ_GROUP_ constants.
typedef uint64_t wj_target_set;

static inline bool wj_target_in(wj_target target, wj_target_set set) {
    return set >> target & 1;
}

extern const wj_target_facts wj_facts[WJ_TARGET_COUNT];

// How code objects, configurations and sysfs tell targets apart.
typedef struct {
    const char *family;
    const char *generic; // Empty if it runs no generic code.
    uint16_t elf_machine;
    uint16_t generic_elf_machine; // Its own again if it runs none.
    uint8_t block_versions[3][3]; // Of graphics and compute, of SDMA, and of the bus.
} wj_target_identity;

extern const wj_target_identity wj_identities[WJ_TARGET_COUNT];

// As --offload-arch spells it.
const char *wj_target_name(wj_target target);
