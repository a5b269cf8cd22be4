#include "cli/watching.h"

#include "util/util.h"

void wj_note_input(wj_watching *watching, const char *path, const char *role) {
    watching->inputs = wj_reallocate(watching->inputs, watching->input_count + 1, sizeof(wj_input));
    watching->inputs[watching->input_count++] = (wj_input){wj_copy_text(path), role};
}
