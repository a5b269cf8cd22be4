find_path(LIBDRM_INCLUDE_DIR libdrm/amdgpu_drm.h REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(wj_driver STATIC ${sources})
# The kernel's kfd_ioctl.h includes <drm/drm.h>, which some distributions ship only as libdrm's.
file(CREATE_LINK ${LIBDRM_INCLUDE_DIR}/libdrm ${CMAKE_CURRENT_BINARY_DIR}/drm SYMBOLIC)
target_include_directories(wj_driver SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(wj_driver PUBLIC wj_gpu wj_backend wj_cuda wj_util)
