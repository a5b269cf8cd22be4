// Frameworks release the interpreter's lock before they call ROCm, and taking it again behind
// ROCm's own could deadlock. But a thread's frames do not change while it is here, so they are read
// in place, and given only to functions that neither allocate nor count references.
#include "check/python_frames.h"

#include "object/modules.h"
#include "util/util.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

// Offsets, from each version's cpython/pystate.h and its header for _PyInterpreterFrame.
typedef struct {
    unsigned version;
    unsigned c_frame; // In PyThreadState, if that has the current frame only through one.
    unsigned current_frame, code, previous, instruction;
} layout;

static const layout layouts[] = {
    {0x030b, 56, 8, 32, 48, 56},
    {0x030c, 56, 0, 0, 8, 56},
    {0x030d, 0, 72, 0, 8, 56},
    {0x030e, 0, 72, 0, 8, 56},
};

enum { OBJECT_TYPE = 8, TYPE_BASIC_SIZE = 32, CODE_FILE = 112, CODE_NAME = 120 };
enum { REFERENCE_TAG = 3, LONGEST_NAME = 400 };

static struct {
    const layout *layout; // NULL if the process has no Python that is known.
    const char *code_type;
    wj_host_module module;
    const char *(*this_thread)(void);
    int (*line_of)(const void *code, int offset);
    ssize_t (*read_text)(const void *text, wchar_t *to, ssize_t size);
} python;

static void find_python(void) {
    const unsigned long *version = dlsym(RTLD_DEFAULT, "Py_Version");
    // Only builds without the lock have this, and their objects begin otherwise.
    if (!version || dlsym(RTLD_DEFAULT, "_Py_MergeZeroLocalRefcount"))
        return;
    python.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    python.this_thread = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    python.line_of = dlsym(RTLD_DEFAULT, "PyCode_Addr2Line");
    python.read_text = dlsym(RTLD_DEFAULT, "PyUnicode_AsWideChar");
    for (size_t i = 0; i < WJ_COUNT(layouts); i++)
        if (layouts[i].version == *version >> 16 &&
            wj_host_module_at((void *)python.line_of, &python.module))
            python.layout = &layouts[i];
}

bool wj_is_in_python(const void *code) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_python);
    return python.layout &&
           (uintptr_t)code - python.module.start < python.module.end - python.module.start;
}

static const char *member(const char *object, unsigned offset) {
    const char *pointer = NULL;
    if (object)
        memcpy((void *)&pointer, object + offset, sizeof pointer);
    return pointer;
}

// The frames by which C calls Python have no code, or in one version a stand-in.
static int write_frame(const char *frame, char *text, size_t size) {
    const char *code = member(frame, python.layout->code);
    code -= (uintptr_t)code & REFERENCE_TAG;
    if (member(code, OBJECT_TYPE) != python.code_type)
        return 0;
    wchar_t name[LONGEST_NAME + 1] = L"", file[LONGEST_NAME + 1] = L"";
    python.read_text(member(code, CODE_NAME), name, LONGEST_NAME);
    python.read_text(member(code, CODE_FILE), file, LONGEST_NAME);
    const char *first = code + (uintptr_t)member(python.code_type, TYPE_BASIC_SIZE);
    int line = python.line_of(code, (int)(member(frame, python.layout->instruction) - first));
    if (wcscmp(file, L"<shim>") == 0 || wcschr(file, L'\n'))
        return 0;
    int length = snprintf(text, size, "%ls\n%ls\n%d\n", name, file, WJ_MAX(line, 0));
    return (size_t)length < size ? length : 0;
}

bool wj_write_python_frames(char *text, size_t size) {
    const layout *at = python.layout;
    const char *thread = python.this_thread();
    size_t used = 0;
    for (const char *frame =
             member(at->c_frame ? member(thread, at->c_frame) : thread, at->current_frame);
         frame && used + LONGEST_NAME < size; frame = member(frame, at->previous))
        used += (size_t)write_frame(frame, text + used, size - used);
    text[used] = '\0';
    return used;
}
