// The teams that this PE belongs to.
#pragma once
#include <rocshmem/layout.h>

// Leaves only the world.
void wj_teams_reset(void);
rocshmemx_team_t wj_world(void);
bool wj_find_team(const char *call, rocshmem_team_t handle, rocshmemx_team_t *team);
bool wj_check_pe(const char *call, rocshmemx_team_t team, int pe);
