// What /proc says of other processes.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    char name[16];
    pid_t parent;
    uint64_t start; // In clock ticks since boot. With the pid, it identifies a process.
} wj_process_facts;

bool wj_procfs_facts(pid_t pid, wj_process_facts *facts);

// A variable's value when the process last ran exec, or NULL. Free it.
char *wj_procfs_variable(pid_t pid, const char *name);
