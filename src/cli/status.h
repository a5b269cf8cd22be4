// wavejit status [--json] [FOLDER]
#pragma once

// Returns the exit status.
int wj_status_command(char **arguments);
