// wavejit disasm [--gpu NAME] FILE
#pragma once

// Returns the exit status.
int wj_disasm_command(char **arguments);
