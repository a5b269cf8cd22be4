#include "target/target_id.h"

#include <stdio.h>
#include <string.h>

bool wj_ecc_is_disabled;

static bool take_feature(const char **text, const char *name, wj_feature *feature) {
    size_t length = strlen(name);
    if (*feature || strncmp(*text, name, length) != 0 || !(*text)[length] ||
        !strchr("+-", (*text)[length]))
        return false;
    *feature = (*text)[length] == '+' ? WJ_ON : WJ_OFF;
    *text += length + 1;
    return true;
}

bool wj_parse_target_id(const char *text, wj_target_id *id) {
    int length = (int)strcspn(text, ":");
    *id = (wj_target_id){0};
    (void)snprintf(id->processor, sizeof id->processor, "%.*s", length, text);
    text += length;
    while (take_feature(&text, ":xnack", &id->xnack) ||
           take_feature(&text, ":sramecc", &id->sram_ecc)) {
    }
    return !*text;
}

bool wj_device_disables_ecc(const wj_device *device) {
    return wj_facts[device->target].d16_clears && !(device->capability & WJ_CAPABILITY_SRAM_ECC);
}
