# Linked statically, so that one build runs in other distributions.
find_library(JSON_C_LIBRARY NAMES libjson-c.a json-c REQUIRED)
add_library(wj_json STATIC json.c spelling.c)
target_link_libraries(wj_json PUBLIC wj_util ${JSON_C_LIBRARY} m)
