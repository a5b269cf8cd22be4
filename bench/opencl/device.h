// Runs jobs on the first OpenCL device. OCL_ICD_VENDORS chooses the platform.
#pragma once
#include "job.h"

// Builds the kernels. A GPU's binary is kept at `stem`, with the device's name added.
void device_open(const char *stem);
void device_load(const job *work);
// Copies in all but the inputs.
void device_reset(const job *work);
// Enqueues every launch, and waits.
void device_run(const job *work);
void device_read_output(job *work);
void device_unload(const job *work);
