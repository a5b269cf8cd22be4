// Debugs debugged.hip through AMD's library, with all of the program's threads stopped.
//
//     client PROGRAM detach|die|stranger
#include <amd-dbgapi/amd-dbgapi.h>
#include <dirent.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define CALL(function, ...) REQUIRE(amd_dbgapi_##function(__VA_ARGS__) == AMD_DBGAPI_STATUS_SUCCESS)
#define WAVE_INFO(wave, what, value)                                                               \
    CALL(wave_get_info, wave, AMD_DBGAPI_WAVE_INFO_##what, sizeof(value), &(value))

enum { ITEMS = 128, LANE = 3, WATCHED = 70, MOST_THREADS = 64, PATIENCE_MILLISECONDS = 60000 };
// From LLVM's "DWARF Debug Information".
enum { DWARF_LDS = 3, DWARF_PRIVATE = 5, DWARF_PC = 16, DWARF_V0_WAVE32 = 1536, DWARF_V0 = 2560 };

typedef amd_dbgapi_wave_id_t wave_id;

static pid_t child, threads[MOST_THREADS];
static amd_dbgapi_process_id_t process;
static amd_dbgapi_architecture_id_t architecture;
static size_t lanes;

static _Noreturn void fail(int line, const char *what) {
    fprintf(stderr, "line %d: %s\n", line, what);
    kill(child, SIGKILL);
    _exit(1);
}

#if AMD_DBGAPI_VERSION_MINOR < 75
#define ASKING .get_os_pid = get_pid
static amd_dbgapi_status_t get_pid(amd_dbgapi_client_process_id_t client, pid_t *pid) {
    *pid = child;
    return AMD_DBGAPI_STATUS_SUCCESS;
}
#else
#define ASKING .client_process_get_info = get_info, .xfer_global_memory = transfer
static amd_dbgapi_status_t transfer(amd_dbgapi_client_process_id_t client,
                                    amd_dbgapi_global_address_t address, amd_dbgapi_size_t *size,
                                    void *read, const void *written) {
    return AMD_DBGAPI_STATUS_ERROR_MEMORY_ACCESS;
}

static amd_dbgapi_status_t get_info(amd_dbgapi_client_process_id_t client,
                                    amd_dbgapi_client_process_info_t query, size_t size,
                                    void *value) {
    if (query != AMD_DBGAPI_CLIENT_PROCESS_INFO_OS_PID)
        return AMD_DBGAPI_STATUS_ERROR_NOT_AVAILABLE;
    memcpy(value, &child, size);
    return AMD_DBGAPI_STATUS_SUCCESS;
}
#endif

// The host's threads never run, so they need none.
static amd_dbgapi_status_t insert_breakpoint(amd_dbgapi_client_process_id_t client,
                                             amd_dbgapi_global_address_t address,
                                             amd_dbgapi_breakpoint_id_t id) {
    return AMD_DBGAPI_STATUS_SUCCESS;
}

static amd_dbgapi_status_t remove_breakpoint(amd_dbgapi_client_process_id_t client,
                                             amd_dbgapi_breakpoint_id_t id) {
    return AMD_DBGAPI_STATUS_SUCCESS;
}

static void log_message(amd_dbgapi_log_level_t level, const char *message) {
    puts(message);
}

static void stop_threads(void) {
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/%d/task", child);
    DIR *folder = opendir(path);
    REQUIRE(folder);
    pid_t *next = threads;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!(*next = (pid_t)strtol(entry->d_name, NULL, 10)))
            continue;
        REQUIRE(ptrace(PTRACE_SEIZE, *next, 0, 0) == 0 &&
                ptrace(PTRACE_INTERRUPT, *next, 0, 0) == 0);
        REQUIRE(waitpid(*next, NULL, __WALL) == *next);
        next++;
    }
    closedir(folder);
}

static wave_id await_stop(amd_dbgapi_wave_stop_reasons_t expected) {
    struct pollfd notifier = {.events = POLLIN};
    CALL(process_get_info, process, AMD_DBGAPI_PROCESS_INFO_NOTIFIER, sizeof notifier.fd,
         &notifier.fd);
    for (;;) {
        amd_dbgapi_event_id_t event;
        amd_dbgapi_event_kind_t kind;
        wave_id wave;
        CALL(process_next_pending_event, process, &event, &kind);
        if (kind == AMD_DBGAPI_EVENT_KIND_NONE) {
            char rings[64];
            REQUIRE(poll(&notifier, 1, PATIENCE_MILLISECONDS) == 1);
            REQUIRE(read(notifier.fd, rings, sizeof rings) > 0);
            continue;
        }
        if (kind == AMD_DBGAPI_EVENT_KIND_WAVE_STOP)
            CALL(event_get_info, event, AMD_DBGAPI_EVENT_INFO_WAVE, sizeof wave, &wave);
        CALL(event_processed, event);
        if (kind != AMD_DBGAPI_EVENT_KIND_WAVE_STOP)
            continue;
        amd_dbgapi_wave_stop_reasons_t reasons;
        WAVE_INFO(wave, STOP_REASON, reasons);
        REQUIRE(reasons == expected);
        return wave;
    }
}

static void resume(wave_id wave, amd_dbgapi_resume_mode_t mode) {
    CALL(wave_resume, wave, mode, AMD_DBGAPI_EXCEPTION_NONE);
}

static uint64_t pc_of(wave_id wave) {
    uint64_t pc;
    WAVE_INFO(wave, PC, pc);
    return pc;
}

static amd_dbgapi_register_id_t register_of(unsigned dwarf) {
    amd_dbgapi_register_id_t id;
    CALL(dwarf_register_to_register, architecture, dwarf, &id);
    return id;
}

// A DWARF space of 0 is global. Gives what was there, and writes a value unless that is 0.
static uint32_t exchange(wave_id wave, unsigned space, uint64_t address, uint32_t value) {
    amd_dbgapi_address_space_id_t id;
    amd_dbgapi_lane_id_t lane = space == DWARF_PRIVATE ? LANE : AMD_DBGAPI_LANE_NONE;
    amd_dbgapi_size_t size = sizeof value;
    uint32_t old;
    CALL(dwarf_address_space_to_address_space, architecture, space, &id);
    CALL(read_memory, process, wave, lane, id, address, &size, &old);
    if (value)
        CALL(write_memory, process, wave, lane, id, address, &size, &value);
    return old;
}

// They were running compiled code.
static void release_spinning_waves(uint64_t flags) {
    size_t count;
    wave_id *waves;
    CALL(process_wave_list, process, &count, &waves, NULL);
    REQUIRE(count);
    WAVE_INFO(waves[0], ARCHITECTURE, architecture);
    WAVE_INFO(waves[0], LANE_COUNT, lanes);
    REQUIRE(count == ITEMS / lanes);
    for (size_t i = 0; i < count; i++) {
        CALL(wave_stop, waves[i]);
        REQUIRE(await_stop(AMD_DBGAPI_WAVE_STOP_REASON_NONE).handle == waves[i].handle);
    }
    exchange(AMD_DBGAPI_WAVE_NONE, 0, flags, 1);
    for (size_t i = 0; i < count; i++)
        resume(waves[i], AMD_DBGAPI_RESUME_MODE_NORMAL);
    free(waves);
}

// Gives the first of the workgroup's waves, and lets the others go on.
static wave_id await_debug_traps(void) {
    wave_id first = AMD_DBGAPI_WAVE_NONE;
    for (size_t i = 0; i < ITEMS / lanes; i++) {
        wave_id wave = await_stop(AMD_DBGAPI_WAVE_STOP_REASON_DEBUG_TRAP);
        uint32_t number;
        WAVE_INFO(wave, WAVE_NUMBER_IN_WORKGROUP, number);
        if (number)
            resume(wave, AMD_DBGAPI_RESUME_MODE_NORMAL);
        else
            first = wave;
    }
    return first;
}

static void change_lds_and_private_memory(wave_id wave) {
    for (uint32_t i = 0; i < ITEMS; i++)
        REQUIRE(exchange(wave, DWARF_LDS, 4 * i, i == LANE ? 77 : 0) == 500 + i);
    uint64_t address = 0;
    while (exchange(wave, DWARF_PRIVATE, address, 0) != 0x5eed0000 + LANE)
        REQUIRE((address += 4) < 1024);
    exchange(wave, DWARF_PRIVATE, address, 0xbeef);
}

// Gives the word that it hides.
static uint32_t come_to_breakpoint(wave_id wave) {
    uint32_t *breakpoint;
    CALL(architecture_get_info, architecture, AMD_DBGAPI_ARCHITECTURE_INFO_BREAKPOINT_INSTRUCTION,
         sizeof breakpoint, (void *)&breakpoint);
    uint64_t pc = pc_of(wave);
    uint32_t hidden = exchange(AMD_DBGAPI_WAVE_NONE, 0, pc, *breakpoint);
    free(breakpoint);
    resume(wave, AMD_DBGAPI_RESUME_MODE_NORMAL);
    REQUIRE(await_stop(AMD_DBGAPI_WAVE_STOP_REASON_BREAKPOINT).handle == wave.handle);
    REQUIRE(pc_of(wave) == pc + sizeof hidden);
    return hidden;
}

static void step_displaced(wave_id wave) {
    uint64_t pc = pc_of(wave);
    for (unsigned i = 0; i < 4; i++, pc = pc_of(wave)) {
        uint32_t hidden = come_to_breakpoint(wave);
        amd_dbgapi_displaced_stepping_id_t stepping;
        CALL(write_register, wave, register_of(DWARF_PC), 0, sizeof pc, &pc);
        CALL(displaced_stepping_start, wave, &hidden, &stepping);
        resume(wave, AMD_DBGAPI_RESUME_MODE_SINGLE_STEP);
        await_stop(AMD_DBGAPI_WAVE_STOP_REASON_SINGLE_STEP);
        CALL(displaced_stepping_complete, wave, stepping);
        REQUIRE(pc_of(wave) - pc - 4 <= 8);
        exchange(AMD_DBGAPI_WAVE_NONE, 0, pc, hidden);
    }
}

static void catch_store(wave_id stopped, uint64_t address) {
    amd_dbgapi_watchpoint_id_t watchpoint;
    CALL(set_watchpoint, process, address, 4, AMD_DBGAPI_WATCHPOINT_KIND_STORE_AND_RMW,
         &watchpoint);
    resume(stopped, AMD_DBGAPI_RESUME_MODE_NORMAL);
    wave_id wave = await_stop(AMD_DBGAPI_WAVE_STOP_REASON_WATCHPOINT);
    amd_dbgapi_watchpoint_list_t fired;
    uint32_t number, workgroup[3], stored = (ITEMS - 1 - WATCHED) * 3 + 1000, value = 0;
    WAVE_INFO(wave, WATCHPOINTS, fired);
    WAVE_INFO(wave, WAVE_NUMBER_IN_WORKGROUP, number);
    WAVE_INFO(wave, WORKGROUP_COORD, workgroup);
    REQUIRE(fired.count == 1 && fired.watchpoint_ids->handle == watchpoint.handle);
    REQUIRE(number == WATCHED / lanes && workgroup[0] == 0);
    REQUIRE(exchange(AMD_DBGAPI_WAVE_NONE, 0, address, 0) == stored);
    for (unsigned i = 0; value != stored; i++) {
        REQUIRE(i < 32);
        CALL(read_register, wave, register_of((lanes == 32 ? DWARF_V0_WAVE32 : DWARF_V0) + i),
             4 * (WATCHED % lanes), sizeof value, &value);
    }
}

int main(int count, char **arguments) {
    int ends[2];
    REQUIRE(count == 3 && pipe(ends) == 0);
    if (!(child = fork())) {
        dup2(ends[1], STDOUT_FILENO);
        execl(arguments[1], arguments[1], "spin", NULL);
        _exit(1);
    }
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    void *flags, *results;
    REQUIRE(fscanf(output, "spinning %p %p", &flags, &results) == 2);
    amd_dbgapi_callbacks_t callbacks = {malloc,
                                        free,
                                        ASKING,
                                        .insert_breakpoint = insert_breakpoint,
                                        .remove_breakpoint = remove_breakpoint,
                                        .log_message = log_message};
    // The debugger is a process of its own, so that this one sees what comes after its death.
    pid_t debugger = fork();
    if (!debugger) {
        CALL(initialize, &callbacks);
        if (strcmp(arguments[2], "stranger") == 0)
            exit(amd_dbgapi_process_attach((void *)&child, &process) == AMD_DBGAPI_STATUS_SUCCESS);
        stop_threads();
        CALL(process_attach, (void *)&child, &process);
        release_spinning_waves((uintptr_t)flags);
        wave_id wave = await_debug_traps();
        change_lds_and_private_memory(wave);
        if (strcmp(arguments[2], "die") == 0) {
            come_to_breakpoint(wave);
            _exit(0);
        }
        step_displaced(wave);
        catch_store(wave, (uintptr_t)results + 4 * WATCHED);
        CALL(process_detach, process);
        exit(0);
    }
    int status;
    REQUIRE(waitpid(debugger, &status, 0) == debugger && status == 0);
    if (strcmp(arguments[2], "stranger") == 0)
        return puts("refused") < 0 || kill(child, SIGKILL);
    for (int next; (next = getc(output)) != EOF;)
        putchar(next);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}
