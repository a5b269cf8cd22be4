file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_report STATIC ${sources})
# Static, like json-c.
target_link_libraries(wj_report PUBLIC wj_json wj_isa wj_object PRIVATE -l:libdw.a -l:libelf.a -l:libz.a)
