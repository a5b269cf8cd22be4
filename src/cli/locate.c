#include "cli/locate.h"

#include "report/describe.h"
#include "report/text.h"
#include "util/util.h"

#include <stdlib.h>
#include <unistd.h>

int wj_locate_command(char **arguments) {
    uint8_t *bytes = NULL;
    size_t size = 0, capacity = 0;
    for (ssize_t got = 1; got > 0; size += (size_t)WJ_MAX(got, 0)) {
        if (size == capacity)
            bytes = wj_reallocate(bytes, capacity = 2 * capacity + BUFSIZ, 1);
        got = read(STDIN_FILENO, bytes + size, capacity - size);
    }
    FILE *answer = fdopen(STDIN_FILENO, "w");
    if (!answer || !*arguments)
        exit(EXIT_FAILURE);
    wj_location location;
    wj_locate(wj_module_of(bytes, size), strtoull(*arguments, NULL, 10), &location);
    json_object *place = wj_json_object();
    wj_add_frames(place, &location);
    wj_put_frames(answer, place, "  ");
    exit(fclose(answer) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
