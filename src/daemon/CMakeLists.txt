# Linked statically, so that one build runs in other distributions.
find_library(JSON_C_LIBRARY NAMES libjson-c.a json-c REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_daemon STATIC ${sources})
target_link_libraries(wj_daemon PUBLIC wj_base ${JSON_C_LIBRARY} m ${CMAKE_DL_LIBS})
