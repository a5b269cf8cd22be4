#pragma once

// The hook that stands in front of HIP's function of this name, or NULL.
void *wj_hip_hook(const char *name);
