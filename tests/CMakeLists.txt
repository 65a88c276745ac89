pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Builds test_<topic>.c, with any further sources, as the test <layer>_<topic>.
function(mercer_test topic)
  get_filename_component(layer "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  set(name ${layer}_${topic})
  add_executable(${name} test_${topic}.c ${ARGN})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name} PRIVATE mercer_objects PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

foreach(layer base kernel backend solve gram io model)
  add_subdirectory(${layer})
endforeach()
