add_executable(isa_disassemble disassemble.c)
target_link_libraries(isa_disassemble PRIVATE wj_isa)
set_target_properties(isa_disassemble PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
