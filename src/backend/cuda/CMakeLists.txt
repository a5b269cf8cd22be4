file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_cuda STATIC ${sources})
target_link_libraries(wj_cuda PUBLIC wj_order wj_ptx ${CMAKE_DL_LIBS})
