# The daemon finds plugins at ../lib/wavejit from the command.
function(add_plugin name source)
  add_library(wj_plugin_${name} MODULE ${source})
  set_target_properties(wj_plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/wavejit)
  install(TARGETS wj_plugin_${name} LIBRARY DESTINATION lib/wavejit)
endfunction()

add_plugin(logging logging.c)
add_plugin(throughput throughput.c)
add_plugin(example ${PROJECT_SOURCE_DIR}/examples/plugin.c)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/wavejit DESTINATION include)
