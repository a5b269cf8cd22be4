// Starting and ending.
#include "gpu.h"
#include "health.h"
#include "heap.h"
#include "job.h"
#include "meeting.h"
#include "states.h"
#include "teams.h"

#include <errno.h>
#include <rocshmem/host.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static bool share_heaps(const char *call) {
    bool ready = wj_gpu_open(call, &wj_job->members[wj_state.my_pe].heap);
    if (!wj_meet("start-up", wj_world(), ready, "%s", ""))
        return false;
    for (int pe = 0; ready && pe < wj_state.n_pes; pe++)
        ready = pe == wj_state.my_pe || wj_gpu_attach(call, pe, wj_job->members[pe].heap);
    ready = ready && wj_gpu_load_kernels(call) && wj_states_publish(call);
    return wj_part(call, wj_world()) && wj_meet("start-up", wj_world(), ready, "%s", "") &&
           wj_part(call, wj_world());
}

static void release(const char *call) {
    wj_states_withdraw(call);
    wj_heap_close();
    rocshmem_buffer_unregister_all();
    rocshmem_reset_stats();
    wj_gpu_close();
    wj_job_leave();
    wj_errors_set_pe(-1);
}

static int start(const char *call, const rocshmem_init_attr_t *attr) {
    static bool handles_exit;
    struct wj_settings settings;
    if (wj_job)
        return !wj_fail(call, "rocSHMEM has already been started");
    if (!wj_read_settings(call, attr, &settings))
        return ROCSHMEM_ERROR;
    wj_errors_set_pe(settings.my_pe);
    wj_limits_reset(settings.pool_sizes);
    wj_state = (rocshmemx_state_t){.my_pe = settings.my_pe,
                                   .n_pes = settings.n_pes,
                                   .heap_size = settings.heap_size + WJ_HEAP_OVERHEAD};
    if (wj_job_join(call, &settings) && share_heaps(call)) {
        wj_heap_open();
        wj_teams_reset();
        // The watcher must stop before HIP's own handlers free the memory that it reads.
        handles_exit = handles_exit || !atexit(wj_unwatch);
        if (wj_watch(call))
            return ROCSHMEM_SUCCESS;
    }
    release(call);
    return ROCSHMEM_ERROR;
}

void rocshmem_init(void) {
    start(__func__, NULL);
}

int rocshmem_init_thread(int requested __attribute__((unused)), int *provided) {
    *provided = ROCSHMEM_THREAD_MULTIPLE;
    return start(__func__, NULL);
}

int rocshmem_get_uniqueid(rocshmem_uniqueid_t *uid) {
    if (getrandom(uid, sizeof *uid, 0) == sizeof *uid)
        return ROCSHMEM_SUCCESS;
    return !wj_fail(__func__, "could not get random bytes: %s", strerror(errno));
}

int rocshmem_set_attr_uniqueid_args(int rank, int nranks, const rocshmem_uniqueid_t *uid,
                                    rocshmem_init_attr_t *attr) {
    if (!uid || !attr)
        return !wj_fail(__func__, "an argument is null");
    *attr = (rocshmem_init_attr_t){.rank = rank, .nranks = nranks, .uid = *uid};
    return ROCSHMEM_SUCCESS;
}

int rocshmem_init_attr(unsigned flags, const rocshmem_init_attr_t *attr) {
    if (flags != ROCSHMEM_INIT_WITH_UNIQUEID)
        return !wj_fail(__func__, "the flags must be ROCSHMEM_INIT_WITH_UNIQUEID, unless mpi.h is "
                                  "included before rocshmem.hpp");
    return attr ? start(__func__, attr) : !wj_fail(__func__, "the attributes are null");
}

int rocshmem_hipmodule_init(hipModule_t module, hipStream_t stream) {
    return !(wj_enter(__func__) && wj_gpu_publish_module(__func__, module, stream));
}

void rocshmemx_synchronize(void) {
    if (wj_is_started(__func__) && wj_gpu_wait_for_device(__func__))
        wj_enter(__func__);
}

// It lets go of everything even in a broken job, so that the process can start another.
void rocshmem_finalize(void) {
    if (!wj_is_started(__func__))
        return;
    bool sound = wj_gpu_wait_for_device(__func__) && wj_enter(__func__);
    bool met = wj_meet(__func__, wj_world(), sound, "%s", "");
    wj_unwatch();
    wj_gpu_detach();
    if (met)
        wj_part(__func__, wj_world());
    release(__func__);
}

void rocshmem_global_exit(int status) {
    if (rocshmemx_started()) {
        wj_job->exit_status = status;
        wj_job->exiting = true;
    }
    wj_exit(status);
}

int rocshmem_my_pe(void) {
    return wj_is_started(__func__) ? wj_state.my_pe : -1;
}

int rocshmem_n_pes(void) {
    return wj_is_started(__func__) ? wj_state.n_pes : -1;
}

void rocshmem_info_get_version(int *major, int *minor) {
    *major = ROCSHMEM_MAJOR_VERSION;
    *minor = ROCSHMEM_MINOR_VERSION;
}

void rocshmem_info_get_name(char *name) {
    snprintf(name, ROCSHMEM_MAX_NAME_LEN, "%s", ROCSHMEM_VENDOR_STRING);
}

void rocshmem_vendor_get_version_info(int *major, int *minor, int *patch) {
    *major = ROCSHMEM_VENDOR_MAJOR_VERSION;
    *minor = ROCSHMEM_VENDOR_MINOR_VERSION;
    *patch = ROCSHMEM_VENDOR_PATCH_VERSION;
}
