// The answer to `wavejit status`.
#pragma once

#include "daemon/server.h"

bool wj_answer_status(wj_request *request);
