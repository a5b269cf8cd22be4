#include "cli/options.h"

#include "base/installation.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/util.h"
#include "cli/gpus.h"
#include "cli/option_table.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *gpu_names(void) {
    static char names[512];
    size_t length = 0;
    for (size_t i = 0; wj_device_preset(i) && length < sizeof names; i++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "",
                                   wj_device_preset(i)->name);
    return names;
}

static void choose_gpu(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    options->model = wj_device_find_preset(value);
    if (!options->model)
        WJ_REJECT("unknown GPU '%s'; --gpu takes %s", value, gpu_names());
}

static void set_gpus(wj_options *options, const char *value, uint32_t number) {
    (void)value;
    options->gpus = number;
}

static void set_compute_units(wj_options *options, const char *value, uint32_t number) {
    (void)value;
    options->compute_units = number;
}

static void choose_config(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    options->config_file = value;
}

static void print_config(wj_options *options, const char *value, uint32_t number) {
    (void)value, (void)number;
    options->prints_config = true;
}

static void add_plugin(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    wj_config_add_plugin(&options->config, value);
}

static void choose_daemon(wj_options *options, wj_daemon_choice choice) {
    if (options->daemon != WJ_PRIVATE_DAEMON && options->daemon != choice)
        WJ_REJECT("--daemon and --attach exclude each other");
    options->daemon = choice;
}

static void start_daemon(wj_options *options, const char *value, uint32_t number) {
    (void)value, (void)number;
    choose_daemon(options, WJ_START_DAEMON);
}

static void attach(wj_options *options, const char *value, uint32_t number) {
    (void)value, (void)number;
    choose_daemon(options, WJ_ATTACH_TO_DAEMON);
}

static void show_version(wj_options *options, const char *value, uint32_t number) {
    (void)options, (void)value, (void)number;
    puts("wavejit " WJ_VERSION);
    exit(wj_finish_output());
}

static void show_help(wj_options *options, const char *value, uint32_t number);

static const wj_option general[] = {
    {"--gpu", .value = "NAME", .apply = choose_gpu,
     .help = "a target or product (default: one that the program was built for, or gfx90a)"},
    {"--gpus", .value = "N", .limit = WJ_MAX_GPUS, .apply = set_gpus,
     .help = "how many GPUs (default: 1)"},
    {"--cus", .value = "N", .limit = WJ_MAX_COMPUTE_UNITS, .apply = set_compute_units,
     .help = "compute units in each GPU (default: as the real one)"},
    {"--config", .value = "FILE", .apply = choose_config,
     .help = "read the GPUs and plugins from a file of rocjitsu's kind, or a preset"},
    {"--print-config", .apply = print_config, .help = "print the configuration in effect"},
    {"--plugin", .value = "NAME", .apply = add_plugin,
     .help = "load a plugin: logging, throughput, or the path of your own"},
    {"--daemon", .apply = start_daemon,
     .help = "share the GPUs, until the program ends or, with none, until SIGTERM"},
    {"--attach", .apply = attach, .help = "use the GPUs of a running --daemon"},
    {"--threads", .value = "N", .limit = WJ_MAX_THREADS, .variable = "WAVEJIT_THREADS",
     .help = "host threads that run kernels (default: one for each usable core)"},
    {"--simd", .choices = "auto|avx512|avx2|portable", .variable = "WAVEJIT_SIMD",
     .help = "the host's vector instructions to use (default: auto)"},
    {"--engine", .choices = "auto|interpreter|jit", .variable = "WAVEJIT_ENGINE",
     .help = "compile hot code in the background, nothing, or everything (default: auto)"},
    {"--cache", .choices = "on|off", .variable = "WAVEJIT_CACHE",
     .help = "keep compiled code on disk (default: on)"},
    {"--cache-dir", .value = "DIR", .is_path = true, .variable = "WAVEJIT_CACHE_DIR",
     .help = "where to keep it (default: ~/.cache/wavejit)"},
    {"--cache-size", .value = "MIB", .limit = 1 << 20, .variable = "WAVEJIT_CACHE_SIZE",
     .help = "how much of it to keep (default: 512)"},
    {"--stats", .variable = "WAVEJIT_STATS", .help = "at exit, say where kernels spent their time"},
    {"--dump", .value = "DIR", .is_path = true, .variable = "WAVEJIT_DUMP",
     .help = "write the wave IR, LLVM IR and assembly of compiled code there"},
    {"--perf-map", .variable = "WAVEJIT_PERF_MAP", .help = "name compiled code for perf"},
    {"--help", .apply = show_help, .help = "show this help"},
    {"--version", .apply = show_version, .help = "show the version"},
};

// Goes through both tables, and gives NULL after the last row.
static const wj_option *row_at(size_t index) {
    if (index < WJ_COUNT(general))
        return &general[index];
    const wj_option *row = &wj_watching_options[index - WJ_COUNT(general)];
    return row->name ? row : NULL;
}

static const char *value_name(const wj_option *row) {
    return row->choices ? row->choices : row->value;
}

static void show_help(wj_options *options, const char *value, uint32_t number) {
    (void)options, (void)value, (void)number;
    enum { COLUMN = 18 };
    puts("Usage: wavejit [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
         "  or:  wavejit doctor\n"
         "  or:  wavejit gpus\n"
         "  or:  wavejit disasm [--gpu NAME] FILE\n"
         "  or:  wavejit --daemon [OPTION...]\n"
         "  or:  wavejit status [--json] [FOLDER]\n\n"
         "Runs a ROCm program on emulated AMD GPUs.\n");
    const wj_option *row;
    for (size_t i = 0; (row = row_at(i)); i++) {
        if (row == wj_watching_options)
            puts("\nFinding bugs, and profiling:");
        int width = printf("  %s %s", row->name, value_name(row) ? value_name(row) : "");
        // help2man and zsh find the text by the two spaces before it, on the same line.
        printf("%*s%s\n", WJ_MAX(COLUMN - width, 2), "", row->help);
    }
    printf("\nGPUs: %s\n", gpu_names());
    exit(wj_finish_output());
}

static bool is_word(const char *word, const char *text, size_t length) {
    return strlen(word) == length && strncmp(word, text, length) == 0;
}

static bool is_choice(const char *value, const char *choices) {
    for (;;) {
        size_t length = strcspn(choices, "|");
        if (is_word(value, choices, length))
            return true;
        if (!choices[length])
            return false;
        choices += length + 1;
    }
}

static const wj_option *find_option(const char *argument) {
    size_t length = strcspn(argument, "=");
    for (size_t i = 0; row_at(i); i++)
        if (is_word(row_at(i)->name, argument, length))
            return row_at(i);
    WJ_REJECT("unknown option '%.*s'; see wavejit --help", (int)length, argument);
}

static void export_path(const wj_option *row, const char *path) {
    char here[PATH_MAX];
    char *absolute = NULL;
    if (*path != '/' &&
        (!getcwd(here, sizeof here) || asprintf(&absolute, "%s/%s", here, path) < 0))
        WJ_REJECT("cannot find '%s' for %s: %m", path, row->name);
    setenv(row->variable, absolute ? absolute : path, 1);
    free(absolute);
}

static void apply(const wj_option *row, wj_options *options, const char *value) {
    uint32_t number = 0;
    if (row->value && !row->limit && !*value)
        WJ_REJECT("%s needs a value", row->name);
    if (row->limit && !wj_parse_count(value, row->limit, &number))
        WJ_REJECT("%s takes a number from 1 to %u, not '%s'", row->name, row->limit, value);
    if (row->choices && !is_choice(value, row->choices))
        WJ_REJECT("%s takes %s, not '%s'", row->name, row->choices, value);
    if (row->is_path)
        export_path(row, value);
    else if (row->variable)
        setenv(row->variable, value, 1);
    if (row->apply)
        row->apply(options, value, number);
}

// Returns the arguments that follow the option.
static char **parse_option(wj_options *options, char **arguments) {
    const char *argument = strcmp(*arguments, "-h") == 0 ? "--help" : *arguments;
    arguments++;
    const wj_option *row = find_option(argument);
    const char *equals = strchr(argument, '=');
    if (!value_name(row)) {
        if (equals)
            WJ_REJECT("%s takes no value", row->name);
        apply(row, options, "1");
    } else if (equals) {
        apply(row, options, equals + 1);
    } else if (*arguments && strcmp(*arguments, "--") != 0) {
        apply(row, options, *arguments++);
    } else {
        WJ_REJECT("%s needs a value", row->name);
    }
    return arguments;
}

// A variable that the user set directly gets the checks of its option.
static void check_environment(void) {
    const wj_option *row;
    for (size_t i = 0; (row = row_at(i)); i++) {
        const char *value = row->variable ? getenv(row->variable) : NULL;
        if (value && *value && row->is_path)
            export_path(row, value);
        else if (value && *value)
            apply(&(wj_option){row->variable, .choices = row->choices, .limit = row->limit,
                               .apply = row->apply},
                  NULL, value);
    }
}

static bool is_set_to(const char *variable, const char *value) {
    const char *actual = getenv(variable);
    return actual && strcmp(actual, value) == 0;
}

static void read_config(wj_options *options, const char *file) {
    static char preset[PATH_MAX];
    (void)snprintf(preset, sizeof preset, "%s/share/wavejit/%s.json", wj_installation(), file);
    bool is_preset = !strchr(file, '/') && access(file, F_OK) < 0 && access(preset, F_OK) == 0;
    if (!wj_config_read(&options->config, is_preset ? preset : file))
        exit(EXIT_FAILURE);
    wj_note_input(&options->watching, is_preset ? preset : file, "the configuration");
}

static void settle_config(wj_options *options) {
    wj_config *config = &options->config;
    const char *file = options->config_file ? options->config_file : getenv("WAVEJIT_CONFIG");
    if (options->model)
        config->model = *options->model;
    else if (*options->program)
        config->model = *wj_gpu_for_program(*options->program);
    if (file && *file)
        read_config(options, file);
    // The file's fields describe its own target.
    if (options->model && options->model->target_version != config->model.target_version)
        config->model = *options->model;
    if (options->gpus)
        config->gpus = options->gpus;
    if (options->compute_units)
        wj_device_set_compute_units(&config->model, options->compute_units);
    bool runs_gpus = !options->prints_config && options->daemon != WJ_ATTACH_TO_DAEMON;
    if (runs_gpus && !wj_device_find_preset(config->model.name)) {
        wj_log(
            "%s: vm.gpu.device.gfx_target_version is %u, and %s is not emulated; the GPUs are %s",
            file, config->model.target_version, config->model.name, gpu_names());
        exit(EXIT_FAILURE);
    }
}

wj_options wj_options_parse(char **arguments) {
    wj_options options = {.config = wj_config_default(), .watching.error_status = EXIT_FAILURE};
    while (*arguments && **arguments == '-' && strcmp(*arguments, "--") != 0)
        arguments = parse_option(&options, arguments);
    if (*arguments && strcmp(*arguments, "--") == 0)
        arguments++;
    if (!*arguments && options.daemon != WJ_START_DAEMON && !options.prints_config)
        WJ_REJECT("no program to run; see wavejit --help");
    if (!*arguments && wj_needs_supervisor(&options.watching))
        WJ_REJECT("checks and profiles need a program; give their options to the daemon's clients");
    check_environment();
    if (is_set_to("WAVEJIT_ENGINE", "jit") && is_set_to("WAVEJIT_SIMD", "portable"))
        WJ_REJECT("--engine jit needs the AVX2 or the AVX-512 vector path");
    options.program = options.watching.program = arguments;
    char path[PATH_MAX];
    if (*arguments && wj_find_program(*arguments, path))
        wj_note_input(&options.watching, path, "the program");
    settle_config(&options);
    return options;
}
