// Reads debug information for the library, which reads none itself. Each of these takes a code
// object on its input, a socket, and answers there.
#pragma once

// The source lines at the offset that is its argument.
int wj_locate_command(char **arguments);

int wj_subscripts_command(char **arguments);
int wj_points_command(char **arguments);
int wj_calls_command(char **arguments);
