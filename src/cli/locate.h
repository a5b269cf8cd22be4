// Finds source lines for the library, which reads no debug information itself.
#pragma once

// Takes an offset as its argument and a code object on its input, a socket, and answers there.
int wj_locate_command(char **arguments);
