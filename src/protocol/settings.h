// What users choose for each process. The command puts its options in the environment, so every
// process, the command too, reads them from there, through the same checks.
#pragma once

#include "protocol/setting_table.h"

#include <stdbool.h>

typedef struct {
    bool is_set;
    uint64_t value;
} wj_optional;

// A variable that is missing or empty leaves its field 0.
typedef enum {
    WJ_SETTING_FLAG,   // On unless it is "0".
    WJ_SETTING_COUNT,  // From 1 to `limit`.
    WJ_SETTING_NUMBER, // Any of 64 bits.
    WJ_SETTING_CHOICE, // The index of one of `words`.
    WJ_SETTING_LIST,   // Some of `words`, with commas between: a bit for the index of each.
    WJ_SETTING_TEXT,
    WJ_SETTING_PATH, // It is made absolute, as the program may change its folder.
} wj_setting_kind;

#define WJ_TYPE_OF_FLAG bool
#define WJ_TYPE_OF_COUNT uint32_t
#define WJ_TYPE_OF_NUMBER wj_optional
#define WJ_TYPE_OF_CHOICE uint32_t
#define WJ_TYPE_OF_LIST uint64_t
#define WJ_TYPE_OF_TEXT const char *
#define WJ_TYPE_OF_PATH const char *
#define WJ_SETTING_FIELD(kind, field, ...) WJ_TYPE_OF_##kind field;

typedef struct {
    WJ_SETTING_TABLE(WJ_SETTING_FIELD)
} wj_setting_values;

// The first call reads the environment, and exits with WJ_EXIT_USAGE if a value is wrong. The
// library makes it only once a GPU is used, so a program may set variables for itself until then.
const wj_setting_values *wj_settings(void);

// Whether a --schedule-seed asks for another order than the usual one, which is 0.
static inline bool wj_schedule_seed(uint64_t *seed) {
    *seed = wj_settings()->seed.value;
    return *seed;
}

typedef struct {
    wj_setting_kind kind;
    size_t offset; // In wj_setting_values.
    const char *variable;
    const char *option; // NULL if the command does not pass it on.
    const char *value;  // What the help calls it. A choice is shown by its words.
    const char *words;  // As "a|b".
    uint32_t limit;
    const char *usual; // Stands for a missing variable.
    bool finds_bugs;   // The help lists it with the checks.
    const char *help;
} wj_setting;

// The rows in order, then NULL.
const wj_setting *wj_setting_at(size_t index);

// Stores a value of the row's type, or exits with a message that starts with `source`. Text is
// copied, and kept for the life of the process.
void wj_setting_parse(const wj_setting *row, const char *source, const char *text, void *field);

// For the command: checks an option's value, and puts it in the environment.
void wj_setting_export(const wj_setting *row, const char *text);
// Then this checks the rest, and puts back the paths, so that they hold wherever descendants run.
void wj_settings_export_paths(void);
