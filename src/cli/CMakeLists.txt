file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(wavejit ${sources})
target_link_libraries(wavejit PRIVATE wj_daemon wj_backend wj_cuda wj_report)
add_dependencies(wavejit wj_shim)
# The command finds its library at ../lib, so these are not the distribution's folders.
install(TARGETS wavejit RUNTIME DESTINATION bin)

file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/share/wavejit)
file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.json)
foreach(preset IN LISTS presets)
  configure_file(${preset} ${CMAKE_BINARY_DIR}/share/wavejit/ COPYONLY)
endforeach()
install(FILES ${presets} DESTINATION share/wavejit)
