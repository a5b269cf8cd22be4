# The planner and the quick tier also run in the program.
file(GLOB sources CONFIGURE_DEPENDS plan/*.c x86/*.c)
add_library(wj_quick STATIC ${sources})
target_link_libraries(wj_quick PUBLIC wj_exec)

# LLVM is linked statically, so that one build runs in every distribution that is not older.
find_program(LLVM_CONFIG NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22
             llvm-config REQUIRED)
function(ask_llvm variable)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()
ask_llvm(llvm_version --version)
if(llvm_version VERSION_LESS 19)
  message(FATAL_ERROR "wavejit needs LLVM 19 or later, and ${LLVM_CONFIG} is ${llvm_version}")
endif()
ask_llvm(llvm_headers --includedir)
ask_llvm(llvm_libraries --link-static --libfiles core analysis passes x86codegen x86asmparser)

file(GLOB sources CONFIGURE_DEPENDS *.c llvm/*.c)
add_library(wj_codegen STATIC ${sources})
target_include_directories(wj_codegen SYSTEM PRIVATE ${llvm_headers})
target_link_libraries(wj_codegen PUBLIC wj_quick PRIVATE ${llvm_libraries}
                      -l:libz.a -l:libzstd.a -l:libstdc++.a m ${CMAKE_DL_LIBS} Threads::Threads)

add_subdirectory(process)
add_subdirectory(ptx)
