// How the command and its subcommands end.
#pragma once

// As a shell reports them.
enum { WJ_EXIT_CANNOT_RUN = 126, WJ_EXIT_NOT_FOUND = 127 };

// Gives the exit status of a command that has printed all it has, and says if some was lost.
int wj_finish_output(void);
