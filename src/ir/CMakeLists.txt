file(GLOB sources CONFIGURE_DEPENDS *.c lift/*.c)
add_library(wj_ir STATIC ${sources})
target_link_libraries(wj_ir PUBLIC wj_isa wj_base)
