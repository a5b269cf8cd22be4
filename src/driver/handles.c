#include "driver/handles.h"

#include "util/util.h"

uint32_t wj_handles_add(wj_handles *handles, void *object) {
    uint32_t number = handles->first_free;
    while (number < handles->limit && handles->objects[number])
        number++;
    if (number == handles->capacity) {
        handles->capacity = WJ_MAX(2 * handles->capacity, 64);
        handles->objects =
            (void **)wj_reallocate((void *)handles->objects, handles->capacity, sizeof(void *));
    }
    handles->objects[number] = object;
    handles->limit = WJ_MAX(handles->limit, number + 1);
    handles->first_free = number + 1;
    handles->count++;
    return number;
}

void *wj_handles_find(const wj_handles *handles, uint64_t number) {
    return number < handles->limit ? handles->objects[number] : NULL;
}

void *wj_handles_remove(wj_handles *handles, uint64_t number) {
    void *object = wj_handles_find(handles, number);
    if (object) {
        handles->objects[number] = NULL;
        handles->count--;
        handles->first_free = WJ_MIN(handles->first_free, (uint32_t)number);
    }
    return object;
}
