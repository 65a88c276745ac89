# Finds the libraries that Mercer links.
function(mercer_require found what)
  if(NOT ${found})
    message(FATAL_ERROR "Mercer needs ${what}, with development files. "
      "Run `make deps` in Mercer's source folder: it installs what is missing on Debian and "
      "Ubuntu, and names the packages on other systems.")
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(OpenMP)
mercer_require(OpenMP_C_FOUND OpenMP)
find_package(ZLIB)
mercer_require(ZLIB_FOUND zlib)
find_package(Iconv)
mercer_require(Iconv_FOUND iconv)
find_package(PkgConfig)
mercer_require(PKG_CONFIG_FOUND pkg-config)
pkg_check_modules(JANSSON IMPORTED_TARGET jansson)
mercer_require(JANSSON_FOUND jansson)
find_library(MERCER_CSV_LIBRARY csv)
mercer_require(MERCER_CSV_LIBRARY libcsv)
include(cmake/Blas.cmake)
