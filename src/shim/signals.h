#pragma once

// Puts a handler of memory faults in front of the program's own. Later calls cost one load.
void wj_catch_host_faults(void);
