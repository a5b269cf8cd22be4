file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_shim SHARED ${sources})
set_target_properties(wj_shim PROPERTIES OUTPUT_NAME wavejit)
# These would turn the intercepted functions into inline wrappers, or rename them.
target_compile_options(wj_shim PRIVATE -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS)
target_link_libraries(wj_shim PRIVATE wj_driver ${CMAKE_DL_LIBS})
if(NOT WAVEJIT_SANITIZE) # A sanitizer's functions come from the program.
  target_link_options(wj_shim PRIVATE -Wl,-z,defs)
endif()
target_link_options(wj_shim PRIVATE -Wl,-z,nodelete -Wl,--as-needed)
# The program may have a zlib or zstd of its own, and must never get this library's.
target_link_options(wj_shim PRIVATE -Wl,--exclude-libs,libz.a:libzstd.a)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
target_link_options(wj_shim PRIVATE -Wl,--version-script=${versions})
set_target_properties(wj_shim PROPERTIES LINK_DEPENDS ${versions})
if(NOT WAVEJIT_SANITIZE)
  add_custom_command(TARGET wj_shim POST_BUILD
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/rename_locals.py ${CMAKE_NM}
            ${CMAKE_OBJCOPY} $<TARGET_FILE:wj_shim>)
endif()
install(TARGETS wj_shim LIBRARY DESTINATION lib)
