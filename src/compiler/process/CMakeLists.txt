file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(wavejit-compiler ${sources})
target_link_libraries(wavejit-compiler PRIVATE wj_codegen wj_object)
# Relocating LLVM's tables would be most of the time that it takes to start.
target_link_options(wavejit-compiler PRIVATE -no-pie -Wl,--gc-sections -Wl,--as-needed)
include(CheckLinkerFlag)
check_linker_flag(C -fuse-ld=mold HAS_MOLD)
if(HAS_MOLD) # The default linker takes seconds over LLVM, after every change to the engine.
  target_link_options(wavejit-compiler PRIVATE -fuse-ld=mold)
endif()
set_target_properties(wavejit-compiler PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec)
install(TARGETS wavejit-compiler RUNTIME DESTINATION libexec)
