cmake_minimum_required(VERSION 3.19)

file(STRINGS include/mercer/api.h version_line REGEX "define MERCER_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(Mercer VERSION ${version} LANGUAGES C)

option(MERCER_BUILD_TESTS "Build the C tests" OFF)
option(MERCER_BUILD_PYTHON "Build the Python package, on a private OpenBLAS" OFF)
option(MERCER_WERROR "Treat warnings as errors" OFF)
option(MERCER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The tile engine asks for each fused multiply-add by name: exact symmetry and exact zero distances
# rest on the compiler adding none of its own.
add_compile_options(-ffp-contract=off -fno-math-errno
  -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla
  -Wno-missing-field-initializers)
add_compile_definitions(_GNU_SOURCE)
if(MERCER_WERROR)
  add_compile_options(-Werror)
endif()
if(MERCER_SANITIZE)
  add_compile_options(-g1 -O1 -UNDEBUG -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
if(MERCER_BUILD_PYTHON)
  include(cmake/Python.cmake)
endif()
include(cmake/Dependencies.cmake)

# Tests link these objects, to reach functions that the shared library hides.
add_library(mercer_objects OBJECT)
target_include_directories(mercer_objects PUBLIC include src)
target_include_directories(mercer_objects SYSTEM PRIVATE ${MERCER_RANDOM123_INCLUDE})
target_link_libraries(mercer_objects
  PUBLIC OpenMP::OpenMP_C Threads::Threads ZLIB::ZLIB PkgConfig::JANSSON mercer_blas m
    Iconv::Iconv ${MERCER_CSV_LIBRARY})
foreach(layer base kernel backend solve gram io model)
  add_subdirectory(src/${layer})
endforeach()

add_library(mercer SHARED)
target_link_libraries(mercer PRIVATE mercer_objects)
target_include_directories(mercer PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

add_subdirectory(cli)
if(MERCER_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(MERCER_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()

# How an installed file names its own folder.
set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
if(SKBUILD)
  include(cmake/Wheel.cmake)
else()
  include(cmake/Install.cmake)
endif()
