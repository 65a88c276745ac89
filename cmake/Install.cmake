# `cmake --install`: the library, its headers, the command, and pkg-config and CMake package files.
include(CMakePackageConfigHelpers)

set_target_properties(mercer PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(MERCER_BUNDLE_BLAS)
  mercer_install_private_blas("${CMAKE_INSTALL_LIBDIR}")
else()
  set_target_properties(mercer PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS mercer EXPORT Mercer)
install(DIRECTORY include/mercer TYPE INCLUDE)

if(TARGET mercer_cli)
  file(RELATIVE_PATH to_library "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(mercer_cli PROPERTIES INSTALL_RPATH "${origin}/${to_library}")
  install(TARGETS mercer_cli)
endif()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Mercer")
install(EXPORT Mercer NAMESPACE Mercer:: FILE MercerConfig.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(MercerConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/MercerConfigVersion.cmake" DESTINATION "${package_folder}")

file(RELATIVE_PATH to_headers
  "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/mercer.pc.in mercer.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/mercer.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
