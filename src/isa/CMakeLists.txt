file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB table_files CONFIGURE_DEPENDS *.py *.toml renames.txt instructions/*.txt
     ../target/*.py ../target/*.toml)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/opcodes.h ${CMAKE_CURRENT_BINARY_DIR}/tables.c)
add_custom_command(OUTPUT ${generated}
                   COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/src/target
                           ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py
                           ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}
                   DEPENDS ${table_files}
                   COMMENT "Generating the instruction tables")
add_library(wj_isa STATIC ${sources} ${generated})
target_link_libraries(wj_isa PUBLIC wj_target wj_util m)
