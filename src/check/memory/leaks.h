// Lists the device memory that the program allocated, and never freed.
#pragma once

// Call it as a process ends.
void wj_report_leaks(void);
