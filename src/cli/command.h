// How the command and its subcommands end.
#pragma once

// Gives the exit status of a command that has printed all it has, and says if some was lost.
int wj_finish_output(void);
