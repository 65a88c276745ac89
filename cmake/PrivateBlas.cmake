# Points blas_library and blas_prefix at a copy of OpenBLAS that nothing else in a process can share.
#
# Mercer sets OpenBLAS's thread count during its calls, and SciPy must not notice. A new file name
# is not enough on Linux: `import scipy_openblas32` loads the same symbols globally, and those would
# win. So the copy's symbols are renamed too. macOS binds each symbol to its library already.
set(original "${blas_library}")
set(blas_library "${PROJECT_BINARY_DIR}/libmercer_openblas${CMAKE_SHARED_LIBRARY_SUFFIX}")
if(NOT APPLE)
  set(blas_prefix mercer_${blas_prefix})
endif()

function(mercer_run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

file(TIMESTAMP "${original}" modified)
if(NOT EXISTS "${blas_library}" OR NOT MERCER_BLAS_COPIED STREQUAL "${original} ${modified}")
  get_filename_component(name "${blas_library}" NAME)
  if(APPLE)
    mercer_run("${CMAKE_COMMAND}" -E copy "${original}" "${blas_library}")
    mercer_run("${CMAKE_INSTALL_NAME_TOOL}" -id "@rpath/${name}" "${blas_library}")
    mercer_run(codesign --force --sign - "${blas_library}")
  else()
    find_program(MERCER_PATCHELF patchelf REQUIRED) # 0.18 or later, as on PyPI
    mercer_run("${CMAKE_NM}" --dynamic --defined-only --format=posix "${original}")
    string(REGEX REPLACE "([^ \n]+) [^\n]*" "\\1 mercer_\\1" new_names "${output}")
    file(WRITE "${PROJECT_BINARY_DIR}/openblas_symbols.txt" "${new_names}")
    mercer_run("${MERCER_PATCHELF}" --output "${blas_library}"
      --rename-dynamic-symbols "${PROJECT_BINARY_DIR}/openblas_symbols.txt" "${original}")
    mercer_run("${MERCER_PATCHELF}" --set-soname "${name}" "${blas_library}")
    unset(MERCER_PATCHELF CACHE)
  endif()
  set(MERCER_BLAS_COPIED "${original} ${modified}" CACHE INTERNAL "")
endif()

# Installs the copy and its licence notice in `folder`, which must be the library's.
function(mercer_install_private_blas folder)
  set_target_properties(mercer PROPERTIES INSTALL_RPATH "${origin}")
  install(PROGRAMS "${blas_library}" DESTINATION "${folder}")
  file(GLOB notice "${MERCER_SCIPY_OPENBLAS}-*.dist-info/licenses/LICENSE.txt")
  install(FILES "${notice}" DESTINATION "${folder}" RENAME OPENBLAS_LICENSE.txt)
endfunction()
