#include "ir/passes/specialise/demand.h"

#include "util/util.h"

void wj_depend(wj_demand *demand, wj_id user, wj_id used) {
    if (!demand->exploring)
        return;
    if (demand->dependence_count == demand->dependence_capacity) {
        demand->dependence_capacity = 2 * demand->dependence_capacity + 256;
        demand->dependences = wj_reallocate(demand->dependences, demand->dependence_capacity,
                                            sizeof *demand->dependences);
    }
    demand->dependences[demand->dependence_count++] = (wj_dependence){user, used};
}

void wj_demand_close(wj_demand *demand) {
    for (size_t i = demand->dependence_count; i-- > 0;)
        demand->wanted[demand->dependences[i].used] |= demand->wanted[demand->dependences[i].user];
}
