# What is installed beside the programs, and the .deb.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(wavejitConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES wavejitConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/wavejitConfigVersion.cmake
        DESTINATION lib/cmake/wavejit)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME wavejit)
install(FILES completion.zsh DESTINATION share/zsh/site-functions RENAME _wavejit)
install(DIRECTORY ../docs/ DESTINATION share/doc/wavejit/docs)
install(FILES ../README.md DESTINATION share/doc/wavejit)
install(FILES ../LICENSE DESTINATION share/doc/wavejit RENAME copyright)
install(FILES ../examples/matmul.hip DESTINATION share/doc/wavejit/examples)

find_program(HELP2MAN help2man)
if(HELP2MAN)
  add_custom_command(OUTPUT wavejit.1 DEPENDS wavejit manual.h2m
                     COMMAND ${HELP2MAN} --no-info --output wavejit.1
                             --include ${CMAKE_CURRENT_SOURCE_DIR}/manual.h2m $<TARGET_FILE:wavejit>)
  add_custom_target(manual ALL DEPENDS wavejit.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wavejit.1 DESTINATION share/man/man1)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The wavejit developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "AMD GPU emulator for ROCm programs")
set(CPACK_PACKAGE_DESCRIPTION "Runs unmodified HIP, OpenCL and RCCL programs with no GPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.34)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "hipcc, libamdhip64-dev, rocm-device-libs, rocminfo")
include(CPack)
