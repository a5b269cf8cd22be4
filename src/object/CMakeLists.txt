file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_object STATIC ${sources})
# Static, so that one build runs in other distributions.
target_link_libraries(wj_object PUBLIC wj_target wj_util ${CMAKE_DL_LIBS} PRIVATE -l:libz.a -l:libzstd.a)
