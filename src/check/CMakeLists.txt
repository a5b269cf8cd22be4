file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
add_library(wj_check STATIC ${sources})
target_link_libraries(wj_check PUBLIC wj_exec wj_object ${CMAKE_DL_LIBS})
# Its loops over shadow cells are written for the vectoriser, which only slows the rest.
set_source_files_properties(race/glance.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-tree-slp-vectorize")
