# FOLDER/NAME_test.c is a cmocka program over the library wj_FOLDER.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET source STEM name)
  add_executable(${folder}_${name} ${source})
  target_link_libraries(${folder}_${name} PRIVATE wj_${folder} cmocka)
  if(folder STREQUAL gpu) # Their kernels have to run somewhere.
    target_link_libraries(${folder}_${name} PRIVATE wj_backend)
  endif()
  set_target_properties(${folder}_${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${folder}_${name} COMMAND ${folder}_${name})
endforeach()
