file(GLOB sources CONFIGURE_DEPENDS cpu/*.c)
add_library(wj_cpu_backend STATIC ${sources})
target_link_libraries(wj_cpu_backend PUBLIC wj_engine wj_check wj_base)
