// Counts of the calls that the host makes. Those of kernels are not counted.
#pragma once

enum wj_counted { WJ_PUTS, WJ_GETS, WJ_ATOMICS, WJ_BARRIERS, WJ_COLLECTIVES, WJ_COUNTED };

void wj_count(enum wj_counted kind);
