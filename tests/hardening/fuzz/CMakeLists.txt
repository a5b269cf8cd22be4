# NAME_fuzz.c is a libFuzzer program.
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(WAVEJIT_SANITIZE MATCHES "fuzzer")
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source}) # For the linter.
  endif()
  target_link_libraries(${name} PRIVATE wj_driver wj_daemon wj_report)
endforeach()

# Programs that link the engine look for the compiler at ../libexec, as the library does.
file(CREATE_LINK ../../libexec ${CMAKE_CURRENT_BINARY_DIR}/../libexec SYMBOLIC)
