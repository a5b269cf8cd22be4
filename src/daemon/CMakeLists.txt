file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_daemon STATIC ${sources})
target_link_libraries(wj_daemon PUBLIC wj_json wj_protocol ${CMAKE_DL_LIBS})
