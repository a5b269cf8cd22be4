// The teams that this PE belongs to.
#pragma once
#include <rocshmem/layout.h>

// Leaves only the world.
void wj_teams_reset(void);
rocshmemx_team_t wj_world(void);
bool wj_find_team(const char *call, rocshmem_team_t handle, rocshmemx_team_t *team);
// Also checks that the library has started. ROCSHMEM_TEAM_INVALID gives false, but is no mistake.
bool wj_find_team_if_any(const char *call, rocshmem_team_t handle, rocshmemx_team_t *team);
bool wj_check_pe(const char *call, rocshmemx_team_t team, int pe);
// Whether those are all PEs of the parent.
bool wj_team_fits(rocshmemx_team_t parent, int start, int stride, int size);
