file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_protocol STATIC ${sources})
target_link_libraries(wj_protocol PUBLIC wj_target wj_util)
