# Each file in lift/families holds one table of meanings, named after it.
file(GLOB families CONFIGURE_DEPENDS lift/families/*.c)
set(declarations "")
set(tables "")
foreach(family IN LISTS families)
  get_filename_component(name ${family} NAME_WE)
  string(APPEND declarations "extern const wj_meaning wj_${name}_meanings[];\n")
  string(APPEND tables "wj_${name}_meanings, ")
endforeach()
file(CONFIGURE OUTPUT generated/ir/families.h
     CONTENT "#pragma once\n${declarations}#define WJ_FAMILY_TABLES ${tables}\n")

file(GLOB sources CONFIGURE_DEPENDS *.c analysis/*.c kernel/*.c lift/*.c passes/*.c
     passes/specialise/*.c)
add_library(wj_ir STATIC ${sources} ${families})
target_include_directories(wj_ir PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(wj_ir PUBLIC wj_isa wj_util)
# Meanings share one signature, and their rows leave out the fields that are zero.
set_source_files_properties(${families} lift/integers.c PROPERTIES COMPILE_OPTIONS
                            "-Wno-unused-parameter;-Wno-missing-field-initializers")
