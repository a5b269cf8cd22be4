// The name under which programs include AMD's rocSHMEM.
#pragma once
#include "rocshmem.h"
