file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_util STATIC ${sources})
target_link_libraries(wj_util PUBLIC Threads::Threads)

add_subdirectory(json)
