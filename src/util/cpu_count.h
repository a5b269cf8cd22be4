// How much of the host this process may use.
#pragma once

// The cores that the CPU affinity and the cgroup quota allow: at least 1.
unsigned wj_cpu_count(void);

// The tightest CPU quota, rounded up to whole cores, on the cgroups that the file `membership`
// lists or their ancestors, where `mount` holds the hierarchies. UINT_MAX when there is none.
unsigned wj_cgroup_cpu_limit(const char *membership, const char *mount);
