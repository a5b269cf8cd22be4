set(generated ${CMAKE_CURRENT_BINARY_DIR}/targets.h ${CMAKE_CURRENT_BINARY_DIR}/targets.c)
add_custom_command(OUTPUT ${generated}
                   COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/write_records.py
                           ${CMAKE_CURRENT_BINARY_DIR}
                   DEPENDS targets.toml target_table.py write_records.py
                   COMMENT "Generating the target records")
add_library(wj_target STATIC device.c target_id.c ${generated})
