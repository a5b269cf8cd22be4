# wavejit::wavejit is the command, and wavejit::plugin the header for plugins.
get_filename_component(wavejit_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(wavejit_EXECUTABLE "${wavejit_PREFIX}/bin/wavejit")

if(NOT TARGET wavejit::wavejit)
  add_executable(wavejit::wavejit IMPORTED)
  set_target_properties(wavejit::wavejit PROPERTIES IMPORTED_LOCATION "${wavejit_EXECUTABLE}")
  add_library(wavejit::plugin INTERFACE IMPORTED)
  set_target_properties(wavejit::plugin PROPERTIES
                        INTERFACE_INCLUDE_DIRECTORIES "${wavejit_PREFIX}/include")
endif()
