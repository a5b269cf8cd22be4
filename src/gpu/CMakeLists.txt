file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_gpu STATIC ${sources})
target_link_libraries(wj_gpu PUBLIC $<TARGET_NAME_IF_EXISTS:wj_engine> wj_check wj_base ${CMAKE_DL_LIBS})
