file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_gpu STATIC ${sources})
target_link_libraries(wj_gpu PUBLIC wj_check wj_util ${CMAKE_DL_LIBS})
