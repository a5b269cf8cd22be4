#include "daemon/plugins.h"

#include "protocol/ledger.h"
#include "protocol/wire.h"
#include "util/demangle.h"
#include "util/installation.h"
#include "util/json/json.h"
#include "util/log.h"
#include "util/util.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wavejit/plugin.h>

#define SUFFIX ".so"

typedef struct {
    wavejit_host host; // First, so that a pointer to it is a pointer to this.
    const wavejit_plugin *calls;
    char name[NAME_MAX + 1];
    json_object *options;
    unsigned sinks;
    int file;
    bool lost_output;
    wavejit_client clients[WJ_MAX_CLIENTS];
} plugin;

struct wj_plugins {
    size_t count;
    plugin list[];
};

#define EACH(self, plugins)                                                                        \
    for (plugin *self = (plugins)->list; self < (plugins)->list + (plugins)->count; self++)

static const char *option(const wavejit_host *host, const char *key) {
    return json_object_get_string(json_object_object_get(((const plugin *)host)->options, key));
}

// A line goes out in one write, so that it does not mix with those of programs.
static void write_line(plugin *self, int fd, const char *prefix, const char *text) {
    char *line = NULL;
    int length = asprintf(&line, "%s%s%s\n", prefix, *prefix ? ": " : "", text);
    ssize_t written = 0;
    for (ssize_t done = 0; done < length && written >= 0; done += written)
        written = TEMP_FAILURE_RETRY(write(fd, line + done, (size_t)(length - done)));
    if (written < 0 && errno != EPIPE && !self->lost_output) {
        self->lost_output = true;
        wj_log("plugin %s: cannot write its output: %m", self->name);
    }
    if (length >= 0)
        free(line);
}

__attribute__((format(printf, 2, 3))) static void print(const wavejit_host *host,
                                                        const char *format, ...) {
    plugin *self = (plugin *)host;
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    if (self->sinks & WJ_SINK_STDERR)
        write_line(self, STDERR_FILENO, self->name, text);
    if (self->sinks & WJ_SINK_STDOUT)
        write_line(self, STDOUT_FILENO, self->name, text);
    if (self->sinks & WJ_SINK_FILE)
        write_line(self, self->file, "", text);
    free(text);
}

__attribute__((format(printf, 2, 3))) static void complain(const wavejit_host *host,
                                                           const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    wj_log("plugin %s: %s", ((const plugin *)host)->name, text);
}

// `given` is a name, or a path if it has a slash.
static bool load(plugin *self, const char *given) {
    char path[PATH_MAX];
    const char *slash = strrchr(given, '/');
    (void)snprintf(self->name, sizeof self->name, "%s", slash ? slash + 1 : given);
    size_t length = strlen(self->name);
    if (slash && length > strlen(SUFFIX) && !strcmp(self->name + length - strlen(SUFFIX), SUFFIX))
        self->name[length - strlen(SUFFIX)] = '\0';
    (void)snprintf(path, sizeof path, "%s/lib/wavejit/%s" SUFFIX, wj_installation(), given);
    void *library = dlopen(slash ? given : path, RTLD_NOW);
    self->calls = library ? dlsym(library, "wavejit_plugin_definition") : NULL;
    if (!self->calls)
        complain(&self->host, "cannot load it: %s", dlerror());
    else if (self->calls->version < 1 || self->calls->version > WAVEJIT_PLUGIN_VERSION)
        complain(&self->host, "it needs version %u of the interface, and this wavejit has %d",
                 self->calls->version, WAVEJIT_PLUGIN_VERSION);
    else
        return true;
    return false;
}

static bool open_file(plugin *self, const char *folder) {
    char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s.log", folder, self->name);
    wj_make_folders(folder, 0777);
    self->file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (self->file < 0)
        complain(&self->host, "cannot write %s: %s", path, strerror(errno));
    return self->file >= 0;
}

static bool start(plugin *self, const char *given, json_object *options, const wj_config *config) {
    self->host = (wavejit_host){.option = option, .print = print, .complain = complain};
    self->options = options;
    self->sinks = config->sinks;
    if (!load(self, given) || (self->sinks & WJ_SINK_FILE && !open_file(self, config->sink_folder)))
        return false;
    if (!self->calls->start || self->calls->start(&self->host))
        return true;
    complain(&self->host, "it did not start");
    return false;
}

wj_plugins *wj_plugins_start(const wj_config *config) {
    size_t count = (size_t)json_object_object_length(config->plugins);
    wj_plugins *plugins = wj_allocate(1, sizeof *plugins + count * sizeof(plugin));
    json_object_object_foreach(config->plugins, name, options) {
        if (!start(&plugins->list[plugins->count], name, options, config)) {
            wj_plugins_stop(plugins);
            return NULL;
        }
        plugins->count++;
    }
    if (count)
        wj_demangle_load_runtime();
    return plugins;
}

void wj_plugins_stop(wj_plugins *plugins) {
    EACH(self, plugins) {
        if (self->calls->stop)
            self->calls->stop();
    }
    // A detached daemon ends without flushing what plugins wrote by themselves.
    (void)fflush(NULL);
    free(plugins);
}

uint32_t wj_plugins_interests(const wj_plugins *plugins) {
    uint32_t interests = 0;
    for (size_t i = 0; i < plugins->count; i++)
        interests |= (plugins->list[i].calls->dispatch_started ? WJ_REPORT_STARTS : 0) |
                     (plugins->list[i].calls->dispatch_finished ? WJ_REPORT_ENDS : 0);
    return interests;
}

void wj_plugins_join(wj_plugins *plugins, uint32_t account, pid_t pid, const char *name) {
    EACH(self, plugins) {
        self->clients[account] = (wavejit_client){.pid = pid, .name = name};
        if (self->calls->client_joined)
            self->calls->client_joined(&self->clients[account]);
    }
}

void wj_plugins_leave(wj_plugins *plugins, uint32_t account) {
    EACH(self, plugins) {
        if (self->calls->client_left)
            self->calls->client_left(&self->clients[account]);
    }
}

void wj_plugins_report(wj_plugins *plugins, uint32_t account, const wj_kernel_report *kernel) {
    char *title = wj_demangle(kernel->name);
    wavejit_dispatch dispatch = {
        .kernel = title,
        .symbol = kernel->name,
        .gpu = kernel->gpu,
        .grid = {kernel->grid[0], kernel->grid[1], kernel->grid[2]},
        .workgroup = {kernel->workgroup[0], kernel->workgroup[1], kernel->workgroup[2]},
        .vgprs = kernel->vgprs,
        .sgprs = kernel->sgprs,
        .lds_bytes = kernel->lds_bytes,
        .scratch_bytes = kernel->private_bytes,
        .queue = kernel->queue,
        .start_ns = kernel->start,
        .end_ns = kernel->end,
    };
    EACH(self, plugins) {
        void (*call)(wavejit_client *, const wavejit_dispatch *) =
            kernel->end ? self->calls->dispatch_finished : self->calls->dispatch_started;
        if (call)
            call(&self->clients[account], &dispatch);
    }
    free(title);
}
