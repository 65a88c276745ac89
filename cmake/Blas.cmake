# Defines the target mercer_blas: BLAS and LAPACK with 32-bit integers.
#
# Distributions ship OpenBLAS builds that predate current CPUs. Given the folder of the
# scipy-openblas32 package, the build uses that instead; its symbols begin with "scipy_".
set(MERCER_SCIPY_OPENBLAS "" CACHE PATH "Folder of the scipy_openblas32 Python package")
option(MERCER_BUNDLE_BLAS "Link a private copy of MERCER_SCIPY_OPENBLAS" OFF)

add_library(mercer_blas INTERFACE)
if(MERCER_SCIPY_OPENBLAS)
  find_library(MERCER_OPENBLAS_LIBRARY scipy_openblas
    PATHS "${MERCER_SCIPY_OPENBLAS}/lib" NO_DEFAULT_PATH REQUIRED)
  set(blas_library "${MERCER_OPENBLAS_LIBRARY}")
  set(blas_prefix scipy_)
  if(MERCER_BUNDLE_BLAS)
    include(cmake/PrivateBlas.cmake)
  endif()
  unset(MERCER_OPENBLAS_LIBRARY CACHE) # so that it follows MERCER_SCIPY_OPENBLAS
  target_link_libraries(mercer_blas INTERFACE "${blas_library}")
  target_compile_definitions(mercer_blas
    INTERFACE MERCER_BLAS_PREFIX=${blas_prefix} MERCER_OPENBLAS)
else()
  find_package(LAPACK)
  mercer_require(LAPACK_FOUND "BLAS and LAPACK")
  target_link_libraries(mercer_blas INTERFACE LAPACK::LAPACK)
  include(CheckFunctionExists)
  set(CMAKE_REQUIRED_LIBRARIES ${LAPACK_LIBRARIES})
  check_function_exists(openblas_set_num_threads MERCER_FOUND_OPENBLAS)
  unset(CMAKE_REQUIRED_LIBRARIES)
  if(MERCER_FOUND_OPENBLAS)
    target_compile_definitions(mercer_blas INTERFACE MERCER_OPENBLAS)
  endif()
endif()
