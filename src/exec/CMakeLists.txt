file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_exec STATIC ${sources})
target_link_libraries(wj_exec PUBLIC wj_ir wj_protocol m)
