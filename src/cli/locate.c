#include "cli/locate.h"

#include "report/describe.h"
#include "report/line_points.h"
#include "report/subscripts.h"
#include "report/text.h"
#include "report/variables.h"
#include "util/util.h"

#include <stdlib.h>
#include <unistd.h>

static FILE *take_question(uint8_t **bytes, size_t *size) {
    alarm(WJ_ANSWER_SECONDS);
    *bytes = NULL;
    *size = 0;
    size_t capacity = 0;
    for (ssize_t got = 1; got > 0; *size += (size_t)WJ_MAX(got, 0)) {
        if (*size == capacity)
            *bytes = wj_reallocate(*bytes, capacity = 2 * capacity + BUFSIZ, 1);
        got = read(STDIN_FILENO, *bytes + *size, capacity - *size);
    }
    FILE *answer = fdopen(STDIN_FILENO, "w");
    if (!answer)
        exit(EXIT_FAILURE);
    return answer;
}

int wj_locate_command(char **arguments) {
    uint8_t *bytes;
    size_t size;
    FILE *answer = take_question(&bytes, &size);
    if (!*arguments)
        exit(EXIT_FAILURE);
    const wj_lane_record *lane = (const wj_lane_record *)bytes;
    size_t before = size > sizeof *lane && memcmp(bytes, ELFMAG, SELFMAG) != 0
                        ? WJ_MIN(lane->record.size, size)
                        : 0;
    wj_module *module = wj_module_of(bytes + before, size - before);
    wj_location location;
    wj_locate(module, strtoull(*arguments, NULL, 10), &location);
    json_object *place = wj_json_object();
    wj_add_frames(place, &location);
    if (before)
        wj_add_variables(place, module, lane);
    wj_put_frames(answer, place, "  ");
    wj_put_variables(answer, place, "  ");
    exit(fclose(answer) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

int wj_subscripts_command(char **arguments) {
    uint8_t *bytes;
    size_t size;
    FILE *answer = take_question(&bytes, &size);
    wj_code_object object = {.target =
                                 *arguments ? strtoul(*arguments, NULL, 10) : WJ_TARGET_COUNT};
    if (object.target >= WJ_TARGET_COUNT || !wj_elf_open((wj_bytes){bytes, size}, &object.elf))
        exit(EXIT_FAILURE);
    wj_list_subscripts(&object, wj_module_of(bytes, size), answer);
    exit(fclose(answer) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

// Cuts FILE:LINE, the second argument, down to the file.
static unsigned take_line(char **arguments) {
    char *colon = *arguments && arguments[1] ? strrchr(arguments[1], ':') : NULL;
    if (!colon)
        exit(EXIT_FAILURE);
    *colon = '\0';
    return (unsigned)strtoul(colon + 1, NULL, 10);
}

int wj_points_command(char **arguments) {
    uint8_t *bytes;
    size_t size;
    FILE *answer = take_question(&bytes, &size);
    unsigned line = take_line(arguments);
    wj_target target = strtoul(*arguments, NULL, 10) % WJ_TARGET_COUNT;
    wj_list_line_points(wj_module_of(bytes, size), target, arguments[1], line, answer);
    exit(fclose(answer) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

int wj_calls_command(char **arguments) {
    uint8_t *bytes;
    size_t size;
    FILE *answer = take_question(&bytes, &size);
    unsigned line = take_line(arguments);
    for (char *calls = wj_format("%.*s", (int)size, bytes), *path; calls && *calls;) {
        uint64_t offset = strtoull(strsep(&calls, "\n"), &path, 10);
        wj_location call;
        wj_locate(wj_module_at(path + (*path == ' ')), offset, &call);
        for (const wj_frame *frame = call.frames; frame < call.frames + call.frame_count; frame++)
            if (frame->line == line && frame->file && wj_is_file(frame->file, arguments[1]))
                fputs("yes", answer);
    }
    exit(fclose(answer) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
