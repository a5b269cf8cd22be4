cmake_minimum_required(VERSION 3.22)
project(wavejit VERSION 0.1.0 LANGUAGES C)

option(WAVEJIT_TESTS "Build the unit tests" OFF)
set(WAVEJIT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE WJ_VERSION="${PROJECT_VERSION}")
# Emulated arithmetic must round exactly where the source says, so nothing may be fused.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror
                    -ffp-contract=off)
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
  add_compile_options(-Wno-bitwise-instead-of-logical) # That is how hot code avoids branches.
endif()
if(WAVEJIT_SANITIZE)
  # -O1 shortens the time that instrumented code takes to compile. These builds also assert.
  add_compile_options(-O1 -UNDEBUG -fsanitize=${WAVEJIT_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${WAVEJIT_SANITIZE})
  add_compile_definitions(WJ_SANITIZE)
  if(WAVEJIT_SANITIZE MATCHES "thread")
    add_compile_definitions(WJ_SANITIZE_THREADS)
  endif()
  # This check reads a signature in front of each function, which compiled kernels do not have.
  add_compile_options($<$<C_COMPILER_ID:Clang>:-fno-sanitize=function>)
endif()
# Cached code is keyed by the builds that made it.
add_link_options(-Wl,--build-id)
include_directories(src include ${CMAKE_BINARY_DIR}/src)

# With paths made relative, all checkouts on a machine share one cache.
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_C_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} ${CCACHE})
  add_compile_options(-fdebug-prefix-map=${CMAKE_SOURCE_DIR}=.)
endif()

find_package(Threads REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB folders CONFIGURE_DEPENDS src/*/CMakeLists.txt)
if(WAVEJIT_TESTS)
  enable_testing()
  file(GLOB test_folders CONFIGURE_DEPENDS tests/*/CMakeLists.txt tests/*/*/CMakeLists.txt)
endif()
foreach(list_file IN LISTS folders test_folders)
  cmake_path(GET list_file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
add_subdirectory(packaging)
