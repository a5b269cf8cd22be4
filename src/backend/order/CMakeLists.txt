file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_order STATIC ${sources})
target_link_libraries(wj_order PUBLIC wj_check)
