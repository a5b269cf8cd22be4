// Reads and builds JSON documents, with json-c.
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

// An object in a file, and the keys that lead to it. A missing one has no members.
typedef struct {
    const char *file;
    char path[96]; // Like "vm.gpu.".
    json_object *object;
} wj_json_place;

// All that return false have logged the file, the line or key, and the cause.
bool wj_json_open(const char *file, wj_json_place *root);
__attribute__((format(printf, 3, 4))) bool wj_json_reject(const wj_json_place *place,
                                                          const char *key, const char *format, ...);

// NULL for a member that is missing or null.
json_object *wj_json_member(const wj_json_place *place, const char *key);

bool wj_json_enter(const wj_json_place *place, const char *key, wj_json_place *inner);
// These leave the result alone when there is no such member.
bool wj_json_read_text(const wj_json_place *place, const char *key, const char **text);
bool wj_json_read_number(const wj_json_place *place, const char *key, uint64_t least, uint64_t most,
                         uint64_t *number);

// On one line, as a message would quote it.
const char *wj_json_quote(json_object *value);
const char *wj_json_format(json_object *document);

// These add a member, or for a NULL key an element, and return it.
json_object *wj_json_add(json_object *parent, const char *key, json_object *value);
json_object *wj_json_add_number(json_object *parent, const char *key, uint64_t number);
json_object *wj_json_add_text(json_object *parent, const char *key, const char *text);
json_object *wj_json_add_object(json_object *parent, const char *key);
json_object *wj_json_add_array(json_object *parent, const char *key);
json_object *wj_json_add_triple(json_object *parent, const char *key, const uint32_t numbers[3]);

// For documents that wavejit made itself. What is missing gives NULL, 0 or no elements.
const char *wj_json_text(json_object *object, const char *key);
uint64_t wj_json_number(json_object *object, const char *key);
json_object *wj_json_element(json_object *object, const char *key, size_t index);

#define WJ_FOR_ELEMENTS(element, object, key)                                                      \
    for (json_object * element, *element##_owner = (object); element##_owner;                      \
         element##_owner = NULL)                                                                   \
        for (size_t element##_index = 0;                                                           \
             ((element) = wj_json_element(element##_owner, key, element##_index));                 \
             element##_index++)

// Empty ones, and never NULL.
json_object *wj_json_object(void);
json_object *wj_json_array(void);
