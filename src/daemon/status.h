// The answer to `wavejit status`.
#pragma once

#include "daemon/requests.h"

wj_request_handler wj_answer_status;
