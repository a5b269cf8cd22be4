#include "cli/disasm.h"

#include "cli/command.h"
#include "report/code_lines.h"
#include "target/device.h"
#include "util/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *path;
    const wj_device *only; // NULL for every target.
    unsigned shown, passed_over;
} listing;

// In llvm-objdump's layout.
static void print_line(const wj_code_line *line, void *context) {
    (void)context;
    const wj_instruction *instruction = &line->instruction;
    char text[WJ_DISASSEMBLY_SIZE];
    if (line->is_legal)
        wj_disassemble(instruction, text, sizeof text);
    else
        (void)snprintf(text, sizeof text, ".long 0x%08x", instruction->words[0]);
    if (line->label)
        printf("\n%016" PRIx64 " <%s>:\n", line->address, line->label);
    printf("\t%-59s// %012" PRIX64 ":", text, line->address);
    for (unsigned i = 0; i < instruction->word_count; i++)
        printf(" %08X", instruction->words[i]);
    putchar('\n');
}

static void print_object(const wj_code_object *object, void *context) {
    listing *list = context;
    if (object->target == WJ_TARGET_COUNT || (list->only && object->target != list->only->target)) {
        list->passed_over++;
        return;
    }
    printf("%s// Code object for %s, %" PRIu64 " bytes\n", list->shown++ ? "\n" : "",
           wj_target_name(object->target), object->elf.image.size);
    wj_visit_instructions(object, print_line, NULL);
}

static bool parse(char **arguments, listing *list) {
    const char *gpu = NULL;
    for (; *arguments; arguments++) {
        if (strncmp(*arguments, "--gpu=", strlen("--gpu=")) == 0)
            gpu = *arguments + strlen("--gpu=");
        else if (strcmp(*arguments, "--gpu") == 0 && arguments[1])
            gpu = *++arguments;
        else if (**arguments != '-' && !list->path)
            list->path = *arguments;
        else
            break;
    }
    if (*arguments || !list->path) {
        wj_log("the usage is wavejit disasm [--gpu NAME] FILE");
        return false;
    }
    list->only = gpu ? wj_device_find_preset(gpu) : NULL;
    if (gpu && !list->only)
        wj_log("unknown GPU '%s'; wavejit gpus lists them", gpu);
    return !gpu || list->only;
}

int wj_disasm_command(char **arguments) {
    listing list = {0};
    if (!parse(arguments, &list))
        return WJ_EXIT_USAGE;
    bool is_whole = wj_visit_code_objects(list.path, print_object, &list);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        wj_log("cannot write the listing: %m");
        return EXIT_FAILURE;
    }
    if (is_whole && !list.shown && !list.passed_over)
        wj_log("%s holds no AMD GPU code", list.path);
    else if (is_whole && !list.shown)
        wj_log("%s holds GPU code, but none for %s", list.path,
               list.only ? list.only->name : "a target that wavejit knows");
    return is_whole && list.shown ? EXIT_SUCCESS : EXIT_FAILURE;
}
