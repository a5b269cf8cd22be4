#include "backend/cpu/engine/launch_facts.h"

static wj_launch_facts describe(const wj_kernel *kernel) {
    unsigned user_scalars = wj_field(kernel->setup.system_enables, 1, 5);
    wj_launch_facts launch = {.pc = kernel->entry->key.pc,
                              .mode = kernel->entry->key.mode,
                              .lanes = kernel->entry->key.lanes,
                              .items = kernel->entry->key.lanes * kernel->info.waves,
                              .arguments = kernel->setup.arguments_register,
                              .id_rows = kernel->setup.id_rows,
                              .ids = kernel->work_item_ids};
    wj_registers_put(&launch.launch_scalars, 0, WJ_MIN(user_scalars, WJ_MAX_USER_SCALARS), true);
    wj_registers_put(&launch.launch_scalars, WJ_SREG_LDS_APERTURE, 2, true);
    wj_registers_put(&launch.launch_scalars, WJ_SREG_SCRATCH_APERTURE, 2, true);
    wj_registers_put(&launch.workgroup_scalars, user_scalars,
                     kernel->setup.after_ids - user_scalars, true);
    wj_registers_put(&launch.workgroup_scalars, WJ_SREG_TTMP + 7, 1, kernel->facts->ids_in_ttmps);
    wj_registers_put(&launch.workgroup_scalars, WJ_SREG_TTMP + 9, 1, kernel->facts->ids_in_ttmps);
    return launch;
}

const wj_kernel_facts *wj_facts_of_kernel(const wj_kernel *kernel, wj_program program) {
    wj_kernel_facts *known = kernel->shape->facts;
    if (known)
        return known;
    wj_launch_facts launch = describe(kernel);
    wj_kernel_facts *made = wj_prove(program, &launch);
    if (atomic_compare_exchange_strong(&kernel->shape->facts, &known, made))
        return made;
    wj_kernel_facts_free(made);
    return known;
}

wj_registers wj_differing_at_start(const wj_kernel *kernel) {
    static const unsigned always[] = {WJ_SREG_TTMP + 8, WJ_SREG_TTMP + 11, WJ_SREG_HW_ID,
                                      WJ_SREG_WAVE_INDEX};
    wj_registers differing = {0};
    for (unsigned i = 0; i < WJ_COUNT(always); i++)
        wj_registers_put(&differing, always[i], 1, true);
    wj_registers_put(&differing, kernel->setup.after_ids, 1, kernel->setup.has_workgroup_info);
    return differing;
}
