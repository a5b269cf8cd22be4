#include "cli/options.h"

#include "cli/command.h"
#include "cli/features.h"
#include "cli/gpus.h"
#include "cli/looks.h"
#include "cli/watching_options.h"
#include "protocol/settings.h"
#include "util/installation.h"
#include "util/log.h"
#include "util/util.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *gpu_names(void) {
    static char names[512];
    size_t length = 0;
    for (size_t i = 0; wj_device_preset(i) && length < sizeof names; i++)
        length +=
            (size_t)snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "",
                             i < WJ_TARGET_COUNT ? wj_presets[i].name : wj_presets[i].product);
    return names;
}

static void choose_gpu(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    if (!wj_parse_target_id(value, &options->target_id))
        wj_reject("'%s' has a wrong feature; give xnack or sramecc once, with + or -", value);
    options->model = wj_device_find_preset(options->target_id.processor);
    if (!options->model)
        wj_reject("unknown GPU '%s'; --gpu takes %s", value, gpu_names());
    wj_check_features(&options->target_id, options->model);
}

static void choose_gpu_or_all(wj_options *options, const char *value, uint32_t number) {
    options->takes_every_gpu = strcasecmp(value, "all") == 0;
    if (options->takes_every_gpu)
        options->model = NULL;
    else
        choose_gpu(options, value, number);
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
        wj_reject("--daemon and --attach exclude each other");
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
    {"--gpu", .value = "NAME", .apply = choose_gpu_or_all,
     .help = "a target or product, or all to run on each that the program was built for (default: "
             "one of those, or " WJ_DEFAULT_GPU ")"},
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
    {"--help", .apply = show_help, .help = "show this help"},
    {"--version", .apply = show_version, .help = "show the version"},
};

// Goes through all tables, and gives NULL after the last row.
static const wj_option *row_at(size_t index) {
    if (index < WJ_COUNT(general))
        return &general[index];
    index -= WJ_COUNT(general);
    const wj_option *const others[] = {wj_look_options, wj_watching_options};
    for (size_t table = 0; table < WJ_COUNT(others); table++)
        for (const wj_option *row = others[table]; row->name; row++)
            if (!index--)
                return row;
    return NULL;
}

static void print_option(const char *name, const char *value, const char *help) {
    enum { COLUMN = 18 };
    int width = printf("  %s %s", name, value ? value : "");
    // help2man and zsh find the text by the two spaces before it, on the same line.
    printf("%*s%s\n", WJ_MAX(COLUMN - width, 2), "", help);
}

static void print_settings(bool finds_bugs) {
    const wj_setting *row;
    for (size_t i = 0; (row = wj_setting_at(i)); i++)
        if (row->option && row->finds_bugs == finds_bugs)
            print_option(row->option, row->value ? row->value : row->words, row->help);
}

static void show_help(wj_options *options, const char *value, uint32_t number) {
    (void)options, (void)value, (void)number;
    puts("Usage: wavejit [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
         "  or:  wavejit doctor\n"
         "  or:  wavejit gpus\n"
         "  or:  wavejit disasm [--gpu NAME] FILE\n"
         "  or:  wavejit --daemon [OPTION...]\n"
         "  or:  wavejit status [--json] [FOLDER]\n\n"
         "Runs a ROCm program on emulated AMD GPUs.\n");
    const wj_option *row;
    for (size_t i = 0; (row = row_at(i)); i++) {
        if (row->apply == show_help)
            print_settings(false);
        if (row == wj_look_options)
            puts("\nLooking inside kernels:");
        if (row == wj_watching_options)
            puts("\nFinding bugs, and profiling:");
        print_option(row->name, row->value, row->help);
    }
    print_settings(true);
    printf("\nGPUs: %s\n", gpu_names());
    exit(wj_finish_output());
}

static bool is_named(const char *argument, const char *name) {
    size_t length = strcspn(argument, "=");
    return name && strlen(name) == length && strncmp(name, argument, length) == 0;
}

// Moves `*arguments` past an option and its value. A flag's value is "1".
static const char *take_value(char ***arguments, const char *name, bool has_value) {
    const char *equals = strchr(*(*arguments)++, '='), *next = **arguments;
    if (equals && !has_value)
        wj_reject("%s takes no value", name);
    if (equals || !has_value)
        return equals ? equals + 1 : "1";
    if (!next || strcmp(next, "--") == 0)
        wj_reject("%s needs a value", name);
    return *(*arguments)++;
}

static void apply(const wj_option *row, wj_options *options, const char *value) {
    uint32_t number = 0;
    if (row->limit)
        wj_setting_parse(&(wj_setting){WJ_SETTING_COUNT, .limit = row->limit}, row->name, value,
                         &number);
    else if (!*value)
        wj_reject("%s needs a value", row->name);
    row->apply(options, value, number);
}

// Returns the arguments that follow the option.
static char **parse_option(wj_options *options, char **arguments) {
    const char *argument = strcmp(*arguments, "-h") == 0 ? "--help" : *arguments;
    const wj_option *row;
    for (size_t i = 0; (row = row_at(i)); i++) {
        if (is_named(argument, row->name)) {
            apply(row, options, take_value(&arguments, row->name, row->value));
            return arguments;
        }
    }
    const wj_setting *setting;
    for (size_t i = 0; (setting = wj_setting_at(i)); i++) {
        if (is_named(argument, setting->option)) {
            bool has_value = setting->kind != WJ_SETTING_FLAG;
            wj_setting_export(setting, take_value(&arguments, setting->option, has_value));
            return arguments;
        }
    }
    wj_reject("unknown option '%.*s'; see wavejit --help", (int)strcspn(argument, "="), argument);
}

static void read_config(wj_options *options, const char *file) {
    static char preset[PATH_MAX];
    (void)snprintf(preset, sizeof preset, "%s/share/wavejit/%s.json", wj_installation(), file);
    struct stat own;
    bool is_file = stat(file, &own) == 0 && !S_ISDIR(own.st_mode);
    bool is_preset = !strchr(file, '/') && !is_file && access(preset, F_OK) == 0;
    if (!wj_config_read(&options->config, is_preset ? preset : file))
        exit(EXIT_FAILURE);
    wj_note_input(&options->watching, is_preset ? preset : file, "the configuration");
}

// A target's name stands for any of its products.
static bool fits_choice(const wj_options *options, const wj_device *device) {
    const wj_device *chosen = options->model;
    return chosen->target_version == device->target_version &&
           (strcasecmp(options->target_id.processor, chosen->name) == 0 ||
            strcmp(chosen->product, device->product) == 0);
}

static void settle_config(wj_options *options) {
    wj_config *config = &options->config;
    const char *file = options->config_file ? options->config_file : wj_settings()->config;
    if (options->model)
        config->model = *options->model;
    else if (*options->program)
        config->model = *wj_gpu_for_program(*options->program);
    if (file)
        read_config(options, file);
    // The file's fields describe its own product.
    if (options->model && !fits_choice(options, &config->model))
        config->model = *options->model;
    wj_settle_features(&options->target_id, *options->program, &config->model);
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

void wj_options_choose_gpu(wj_options *options, const char *name) {
    choose_gpu_or_all(options, name, 0);
    settle_config(options);
}

wj_options wj_options_parse(char **arguments) {
    wj_options options = {.config = wj_config_default(),
                          .watching.error_status = EXIT_FAILURE,
                          .watching.settings.looks.limit = WJ_USUAL_PRINT_LIMIT};
    while (*arguments && **arguments == '-' && strcmp(*arguments, "--") != 0)
        arguments = parse_option(&options, arguments);
    if (*arguments && strcmp(*arguments, "--") == 0)
        arguments++;
    if (options.takes_every_gpu && (options.daemon != WJ_PRIVATE_DAEMON || options.prints_config))
        wj_reject("--gpu all makes several runs, so it excludes --daemon, --attach and "
                  "--print-config");
    if (!*arguments && options.daemon != WJ_START_DAEMON && !options.prints_config)
        wj_reject("no program to run; see wavejit --help");
    options.watching.requires_kernels = wj_settings()->requires_kernels;
    if (!*arguments && wj_needs_supervisor(&options.watching))
        wj_reject("checks and profiles need a program; give their options to the daemon's clients");
    wj_check_looks(&options.watching.settings.looks);
    wj_settings_export_paths();
    options.program = options.watching.program = arguments;
    char path[PATH_MAX];
    if (*arguments && wj_find_program(*arguments, path))
        wj_note_input(&options.watching, path, "the program");
    settle_config(&options);
    return options;
}
