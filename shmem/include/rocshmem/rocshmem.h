// wavejit's implementation of the rocSHMEM interface, for one node. It serves C, C++ and HIP.
// In C++, the names are in the namespace rocshmem. Those that start with rocshmemx_ are not AMD's.
#pragma once
#include "host.h"
#ifdef __HIP__
#include "device.hpp"
#endif
#include "families.h"
#ifdef __HIP__
#include "launchable.hpp"
#include "tiles.hpp"
#endif
#if defined(MPI_VERSION) || defined(HAVE_EXTERNAL_MPI)
#include "mpi_startup.h"
#endif
