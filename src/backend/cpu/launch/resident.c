// The life of a resident workgroup, as engine.h shows it to the scheduler.
#include "backend/cpu/engine/bounds.h"
#include "backend/cpu/jit/service.h"
#include "backend/cpu/launch/rehearsal.h"
#include "backend/cpu/launch/runner.h"
#include "backend/cpu/launch/schedule.h"
#include "backend/cpu/launch/start.h"
#include "backend/cpu/launch/stepping.h"
#include "backend/cpu/launch/survey.h"

#include <stdio.h>
#include <stdlib.h>

static void take_waves(wj_runner *runner, wj_workgroup *group) {
    const wj_kernel *kernel = group->kernel;
    size_t scratch_bytes = (size_t)kernel->setup.private_bytes * kernel->entry->key.lanes;
    for (unsigned i = 0; i < kernel->info.waves; i++) {
        wj_wave *wave = group->waves[i] = wj_runner_take_wave(runner, scratch_bytes);
        if (wave->launch != kernel->serial)
            wj_join_launch(wave, kernel);
        wave->lds = group->lds + WJ_LDS_MARGIN;
        wave->place = &group->place;
        wave->barrier = &group->barrier;
        wave->scalars[WJ_SREG_WAVE_INDEX] = i;
    }
}

wj_workgroup *wj_workgroup_start(wj_runner *runner, wj_kernel *kernel, uint64_t index) {
    wj_workgroup *group = runner->spare_workgroup;
    uint32_t lds_bytes = kernel->info.lds_bytes;
    if (group && group->lds_capacity >= lds_bytes) {
        runner->spare_workgroup = NULL;
        if (group->lds_bytes != lds_bytes)
            memset(group->lds + WJ_LDS_MARGIN + lds_bytes, 0, WJ_LDS_MARGIN);
    } else {
        size_t with_margins = lds_bytes + 2 * WJ_LDS_MARGIN;
        group = aligned_alloc(_Alignof(wj_workgroup), sizeof *group + with_margins + WJ_LDS_SLACK);
        if (!group)
            return NULL;
        memset(group->lds, 0, with_margins);
        group->lds_capacity = lds_bytes;
        group->watch = NULL;
        group->debugged = NULL;
    }
    group->kernel = kernel;
    group->lds_bytes = lds_bytes;
    wj_place_workgroup(kernel, index, &group->place);
    group->has_started = false;
    group->rehearsal = (wj_rehearsal){.first = UINT64_MAX};
    group->random = kernel->engine->tiers.seed + (index << 32);
    take_waves(runner, group);
    if (WJ_UNLIKELY(kernel->watches & WJ_WATCH_DEBUGGER))
        wj_start_debugging(group);
    return group;
}

void wj_workgroup_release(wj_runner *runner, wj_workgroup *group) {
    if (WJ_UNLIKELY(group->debugged))
        wj_stop_debugging(group);
    for (unsigned i = group->kernel->info.waves; i--;) {
        if (group->waves[i]->faulted || (group->has_started && group->barrier.live))
            group->waves[i]->launch = 0; // It was cut short, perhaps by a fault.
        wj_runner_return_wave(runner, group->waves[i]);
    }
    if (runner->spare_workgroup)
        wj_workgroup_free(runner->spare_workgroup);
    runner->spare_workgroup = group;
}

static void describe_fault(const wj_workgroup *group, wj_fault *fault) {
    wj_wave *const *faulted = group->waves;
    while (!(*faulted)->faulted)
        faulted++;
    wj_describe_fault(*faulted, fault);
}

void wj_workgroup_visit(wj_workgroup *group, wj_waves_visitor *visitor, void *context) {
    const wj_kernel *kernel = group->kernel;
    bool was_debugged = group->debugged, is_debugged = kernel->watches & WJ_WATCH_DEBUGGER;
    if (is_debugged && !was_debugged)
        wj_start_debugging(group);
    for (unsigned i = 0; i < kernel->info.waves; i++)
        group->waves[i]->handlers = kernel->code->tiers.handlers;
    wj_wave *live[WJ_MAX_WAVES];
    unsigned count = 0;
    WJ_FOR_LANES (index, group->has_started && group->debugged ? group->barrier.live : 0) {
        live[count++] = group->waves[index];
        if (is_debugged != was_debugged)
            wj_fetch_for_step(group->waves[index]);
    }
    if (is_debugged && count)
        visitor(context, live, count);
    if (was_debugged && !is_debugged)
        wj_stop_debugging(group);
}

bool wj_workgroup_has_halted_waves(const wj_workgroup *group) {
    return group->has_started && wj_halted_waves(group);
}

unsigned wj_workgroup_survey(const wj_workgroup *group, wj_standing waves[WJ_MAX_WAVES]) {
    unsigned count = 0;
    WJ_FOR_LANES (index, group->has_started ? group->barrier.live : 0)
        waves[count++] = wj_survey_wave(group->waves[index], group->barrier.waiting >> index & 1);
    return count;
}

bool wj_workgroup_explain(const wj_runner *runner, const wj_workgroup *group, uintptr_t host,
                          bool write, wj_fault *fault) {
    *fault = (wj_fault){.kind = WJ_FAULT_REVOKED, .write = write, .lane = -1};
    memcpy(fault->workgroup, group->place.id, sizeof fault->workgroup);
    return wj_region_cache_address_of(&runner->regions, host, &fault->address);
}

wj_run_status wj_workgroup_run(wj_runner *runner, wj_workgroup *group, uint64_t *next_workgroups,
                               wj_fault *fault) {
    const wj_kernel *kernel = group->kernel;
    wj_slice slice = {.run = {.cohort.sites = runner->regions.unit_sites, .kernel = kernel},
                      .left = WJ_SLICE,
                      .next_workgroups = *next_workgroups};
    wj_region_cache_attach(&runner->regions, wj_regions_of_kernel(kernel));
    for (unsigned i = 0; i < kernel->info.waves; i++) {
        group->waves[i]->regions = &runner->regions;
        group->waves[i]->fault = fault;
        group->waves[i]->stalled = false;
    }
    if (WJ_UNLIKELY(kernel->attended))
        wj_watch_slice(&group->watch, &runner->watch, kernel);
    if (WJ_UNLIKELY(kernel->stats))
        wj_stats_begin(kernel->stats);
    wj_run_status status = WJ_RUN_FAULT;
    if (WJ_UNLIKELY(kernel->rehearses) && !group->has_started)
        status = wj_rehearse(group, &slice);
    if (status == WJ_RUN_FAULT)
        status = wj_run_slice(group, &slice);
    if (status == WJ_RUN_FAULT)
        describe_fault(group, fault);
    *next_workgroups = slice.next_workgroups;
    uint64_t instructions = (uint64_t)(WJ_SLICE - slice.left);
    if (WJ_UNLIKELY(kernel->stats))
        wj_stats_end(instructions, slice.run.cohort.serial_instructions);
    wj_service_notice_work();
    return status;
}
