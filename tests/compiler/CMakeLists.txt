# The real compiler process around a stand-in for LLVM, and a client that takes commands.
file(GLOB process_sources CONFIGURE_DEPENDS ${CMAKE_SOURCE_DIR}/src/compiler/process/*.c)
add_executable(mock_compiler mock_compile.c ${process_sources})
target_link_libraries(mock_compiler PRIVATE wj_object wj_protocol)
add_executable(service_client service_client.c)
target_link_libraries(service_client PRIVATE wj_backend)
add_dependencies(service_client mock_compiler)
set_target_properties(mock_compiler service_client PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Test programs that link the engine look for the compiler at ../libexec, as the library does.
file(CREATE_LINK ../libexec ${CMAKE_BINARY_DIR}/tests/libexec SYMBOLIC)
