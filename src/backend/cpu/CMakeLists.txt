file(GLOB sources CONFIGURE_DEPENDS *.c engine/*.c handlers/*.c interp/*.c jit/*.c launch/*.c
     watch/*.c)
add_library(wj_backend STATIC ${sources})
target_link_libraries(wj_backend PUBLIC wj_order wj_quick m)
# Conditional branches are predicted from history even where indirect ones are not.
target_compile_options(wj_backend PRIVATE -fno-jump-tables)
set_source_files_properties(launch/rehearsal.c PROPERTIES COMPILE_OPTIONS -O3) # To vectorise.

# The vector handlers are built once for each kind of host vector, and chosen at run time.
file(GLOB vector_sources CONFIGURE_DEPENDS handlers/simd/*.c)
function(add_simd name width)
  add_library(wj_simd_${name} OBJECT ${vector_sources})
  target_compile_definitions(wj_simd_${name} PRIVATE WJ_SIMD=${name} WJ_WIDTH=${width})
  target_compile_options(wj_simd_${name} PRIVATE -fno-math-errno -fno-jump-tables -g1 ${ARGN})
  add_dependencies(wj_simd_${name} wj_isa) # For its generated header.
  target_sources(wj_backend PRIVATE $<TARGET_OBJECTS:wj_simd_${name}>)
endfunction()

add_simd(portable 4 -DWJ_PORTABLE)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  add_simd(avx2 8 -march=x86-64-v3)
  add_simd(avx512 16 -march=x86-64-v4)
endif()
