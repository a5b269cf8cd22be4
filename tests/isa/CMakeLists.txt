add_executable(isa_disassemble disassemble.c)
target_link_libraries(isa_disassemble PRIVATE wj_isa)
add_executable(isa_distinct distinct.c)
target_link_libraries(isa_distinct PRIVATE wj_report)
add_executable(isa_lift lift.c)
target_link_libraries(isa_lift PRIVATE wj_ir)
set_target_properties(isa_disassemble isa_distinct isa_lift PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
