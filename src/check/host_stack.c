#include "check/host_stack.h"

#include "check/python_frames.h"
#include "util/memo.h"
#include "util/util.h"

#include <execinfo.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LONGEST_SCRIPT = 4096 };

static const wj_host_stack *keep(void *const *frames, int count) {
    static wj_memo stacks;
    char script[LONGEST_SCRIPT] = "";
    int native = 0;
    while (native < count && !wj_is_in_python(frames[native]))
        native++;
    if (native < count && wj_write_python_frames(script, sizeof script))
        count = native;
    size_t bytes = (size_t)count * sizeof *frames;
    wj_memo_key key = {XXH64((const void *)frames, bytes, 0), XXH64(script, strlen(script), 0), 0};
    wj_host_stack *stack = wj_memo_find(&stacks, key);
    if (stack)
        return stack;
    stack = wj_allocate(1, sizeof *stack);
    stack->script = *script ? wj_copy_text(script) : NULL;
    memcpy((void *)stack->frames, (const void *)frames, bytes);
    return wj_memo_add(&stacks, key, stack);
}

const wj_host_stack *wj_host_stack_here(void) {
    void *frames[WJ_HOST_FRAMES];
    return keep(frames, backtrace(frames, WJ_HOST_FRAMES));
}

const wj_host_stack *wj_host_stack_at(void *instruction) {
    void *frames[WJ_HOST_FRAMES];
    int count = backtrace(frames, WJ_HOST_FRAMES), first = 0;
    while (first < count - 1 && frames[first] != instruction)
        first++;
    frames[first] = (char *)instruction + 1; // As if it were a call.
    return keep(frames + first, WJ_MAX(count - first, 1));
}
