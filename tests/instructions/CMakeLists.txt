add_executable(instruction_runner runner.c)
target_link_libraries(instruction_runner PRIVATE wj_backend wj_cuda)
set_target_properties(instruction_runner PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
