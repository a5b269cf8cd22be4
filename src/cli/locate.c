#include "cli/locate.h"

#include "report/describe.h"
#include "report/subscripts.h"
#include "report/text.h"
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
    wj_location location;
    wj_locate(wj_module_of(bytes, size), strtoull(*arguments, NULL, 10), &location);
    json_object *place = wj_json_object();
    wj_add_frames(place, &location);
    wj_put_frames(answer, place, "  ");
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
