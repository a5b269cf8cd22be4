#include "cli/command.h"

#include "util/log.h"

#include <stdio.h>
#include <stdlib.h>

int wj_finish_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    wj_log("cannot write its output: %m");
    return EXIT_FAILURE;
}
