file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
add_library(wj_check STATIC ${sources})
target_link_libraries(wj_check PUBLIC wj_exec wj_object ${CMAKE_DL_LIBS})
# Their loops over shadow cells and lanes are written for the vectoriser, which only slows the rest.
set_source_files_properties(race/glance.c race/unwritten.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-tree-slp-vectorize")
