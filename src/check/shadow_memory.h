// The pages behind an allocation's shadow. check/init/definedness.h says what their bits mean.
#pragma once

#include <stdint.h>

// All undefined, and backed only where it is written.
uint8_t *wj_shadow_create(uint64_t size);
// These two take NULL. The first makes it all defined, and gives its memory back.
void wj_shadow_discard(uint8_t *shadow, uint64_t size);
void wj_shadow_destroy(uint8_t *shadow, uint64_t size);
