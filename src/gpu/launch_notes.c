#include "gpu/launch_notes.h"

#include "object/loaded.h"
#include "protocol/settings.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// HIP and OpenCL copy and fill with kernels that have this prefix. ROCr's have no symbol at all.
#define RUNTIME_PREFIX "__amd_rocclr_"

void wj_note_launch(const wj_queue *queue, const wj_launch *launch) {
    static bool is_noted;
    if (is_noted || !wj_settings()->launch_notes)
        return;
    const char *symbol = wj_kernel_symbol(queue->gpu->config.memory, launch->descriptor);
    is_noted = *symbol ? strncmp(symbol, RUNTIME_PREFIX, strlen(RUNTIME_PREFIX)) != 0
                       : queue->kind != WJ_QUEUE_AQL;
    if (!is_noted)
        return;
    char *list = wj_copy_text(wj_settings()->launch_notes);
    for (char *rest = list; rest && *rest;)
        (void)mknod(strsep(&rest, "\n"), S_IFREG | 0600, 0);
    free(list);
}
