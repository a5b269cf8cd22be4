file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_base STATIC ${sources})
target_link_libraries(wj_base PUBLIC wj_target Threads::Threads)
