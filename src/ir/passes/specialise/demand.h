// Which values are worth a form. A form costs its guards, so it pays only where an address or a
// branch depends on it. A first pass makes every form that it can and notes which are wanted, and a
// second makes only those.
// Both must give each value the same id.
//
//     %2 = SHL %1 2;  LOAD %2          %2 is wanted, and so %1 is
//     %4 = XOR %3 5;  STORE ... %4     %4 is only data, so %3 needs no guard
#pragma once

#include "ir/registers.h"

#include <stddef.h>

// Names a value in both passes: a vector register as the unit starts, or after them a lifted node.
typedef uint32_t wj_id;

// Added to an id, this names the low dword of a wider value. That often has a form when the whole
// has none, or would need more guards. Of a dword, it names the low half.
enum { WJ_LOW_DWORD = WJ_VECTOR_REGISTERS + UINT16_MAX, WJ_MAX_IDS = 2 * WJ_LOW_DWORD };

typedef struct {
    wj_id user, used;
} wj_dependence;

// What outlasts a pass.
typedef struct {
    bool exploring;
    // A value that an address lacks only because of this sample, or 0. The unit guards that it is
    // lacking, so that waves which can do better get a unit of their own.
    wj_id regret;
    bool regrets_address;  // And not EXEC.
    wj_registers changing; // The vector registers that a loop writes.
    bool wanted[WJ_MAX_IDS];
    wj_dependence *dependences; // In the order of their users.
    size_t dependence_count, dependence_capacity;
} wj_demand;

// Has no effect after the first pass.
void wj_depend(wj_demand *demand, wj_id user, wj_id used);

// Marks all that the wanted values depend on.
void wj_demand_close(wj_demand *demand);
