// What HIP says of its streams. Handles are integers.
#pragma once

#include "check/streams/retired.h"

wj_hip_stream wj_identify_stream(uint64_t handle);

// Whether a call in the stream is carried out later: as part of a graph, or by HIP's own thread.
bool wj_stream_defers(uint64_t handle);
