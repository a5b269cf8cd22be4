// Reads a configuration. One that is accepted must read back as it is written.
#include "daemon/config.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wj_config config = wj_config_default(), again = wj_config_default();
    if (!wj_config_read(&config, as_file((input){data, size})))
        return 0;
    REQUIRE(wj_machine_of(&config.model, config.gpus).count == config.gpus);
    const char *text = wj_config_write(&config);
    REQUIRE(wj_config_read(&again, as_file((input){(const uint8_t *)text, strlen(text)})));
    REQUIRE(again.gpus == config.gpus && again.model.vram_bytes == config.model.vram_bytes &&
            again.model.compute_units == config.model.compute_units);
    return 0;
}
