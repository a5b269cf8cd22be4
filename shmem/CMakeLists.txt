# A project of its own: it is built against one ROCm, and wavejit against none.
cmake_minimum_required(VERSION 3.22)
project(wavejit-shmem VERSION 0.1.0 LANGUAGES C)

set(WAVEJIT_SHMEM_GPUS "$ENV{WAVEJIT_SHMEM_GPUS}" CACHE STRING
    "The GPU targets of the library's kernels; by default, all of wavejit's that hipcc knows")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(rocm $ENV{ROCM_PATH} /opt/rocm)
find_program(HIPCC hipcc HINTS ${rocm} PATH_SUFFIXES bin REQUIRED)
find_path(HIP_INCLUDE hip/hip_runtime_api.h HINTS ${rocm} PATH_SUFFIXES include REQUIRED)
find_library(HIP_LIBRARY amdhip64 HINTS ${rocm} PATH_SUFFIXES lib REQUIRED)
set(hipcc ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${HIPCC} --genco)

string(REGEX MATCHALL "[^ ,;]+" gpus "${WAVEJIT_SHMEM_GPUS}")
if(NOT gpus)
  file(WRITE ${PROJECT_BINARY_DIR}/empty.hip "")
  foreach(gpu gfx90a gfx908 gfx942 gfx950 gfx1030 gfx1100 gfx1201 gfx1031 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1200 gfx906 gfx1010)
    execute_process(COMMAND ${hipcc} --offload-arch=${gpu} -nogpuinc empty.hip -o empty.bundle
                    WORKING_DIRECTORY ${PROJECT_BINARY_DIR} RESULT_VARIABLE failed
                    OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed)
      list(APPEND gpus ${gpu})
    endif()
  endforeach()
  if(NOT gpus)
    message(FATAL_ERROR "${HIPCC} builds for none of wavejit's GPUs")
  endif()
endif()
list(JOIN gpus " " gpu_names)
list(TRANSFORM gpus PREPEND --offload-arch=)

file(GLOB headers CONFIGURE_DEPENDS include/rocshmem/*)
add_custom_command(
  OUTPUT kernels.bundle
  COMMAND ${hipcc} ${gpus} -O3 -std=c++17 -Wall -Wextra -I${PROJECT_SOURCE_DIR}/include
          ${PROJECT_SOURCE_DIR}/src/kernels.hip -o kernels.bundle
  DEPENDS src/kernels.hip ${headers}
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(wavejit_shmem SHARED ${sources} kernels.bundle)
set_target_properties(wavejit_shmem PROPERTIES C_STANDARD 17 C_VISIBILITY_PRESET hidden SOVERSION 0
                      INSTALL_RPATH_USE_LINK_PATH ON)
set_source_files_properties(src/gpu.c PROPERTIES OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/kernels.bundle)
target_compile_definitions(wavejit_shmem PRIVATE _GNU_SOURCE WJ_GPUS="${gpu_names}")
target_compile_options(wavejit_shmem PRIVATE -Wall -Wextra -Wshadow -Wstrict-prototypes
                       -Wmissing-prototypes -Werror -pthread -Wa,-I${PROJECT_BINARY_DIR})
target_include_directories(wavejit_shmem PUBLIC include)
target_include_directories(wavejit_shmem SYSTEM PUBLIC ${HIP_INCLUDE})
target_link_libraries(wavejit_shmem PUBLIC ${HIP_LIBRARY} PRIVATE -pthread)

# The headers get a folder of their own, so that they cannot hide AMD's.
configure_file(wavejit-shmem.pc.in wavejit-shmem.pc @ONLY)
install(TARGETS wavejit_shmem LIBRARY DESTINATION lib)
install(DIRECTORY include/ DESTINATION include/wavejit-shmem)
install(FILES ${PROJECT_BINARY_DIR}/wavejit-shmem.pc DESTINATION lib/pkgconfig)

# Programs may include a part of AMD's interface by its own name.
foreach(part config.h common.hpp device.hpp RMA.hpp RMA_X.hpp AMO.hpp SIG_OP.hpp COLL.hpp
        P2P_SYNC.hpp TILE.hpp TILE_impl.hpp)
  install(FILES include/rocshmem/rocshmem.hpp DESTINATION include/wavejit-shmem/rocshmem
          RENAME rocshmem_${part})
endforeach()
