# runtime.ptx goes through the C preprocessor, and becomes a string.
add_custom_command(OUTPUT runtime.inc DEPENDS runtime.ptx abi.h embed.py
                   COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/embed.py
                           ${CMAKE_C_COMPILER} ${CMAKE_CURRENT_SOURCE_DIR}/runtime.ptx runtime.inc)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_ptx STATIC ${sources} runtime.inc)
target_link_libraries(wj_ptx PUBLIC wj_exec)
