# A test that runs one instruction set, and is skipped on a CPU without it.
function(add_variant_test name set program)
  target_include_directories(${program} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${program} PRIVATE mercer_objects)
  add_test(NAME ${name} COMMAND ${program})
  # Three threads may have to share fewer cores.
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 ENVIRONMENT "MERCER_ISA=${set};OMP_WAIT_POLICY=passive")
endfunction()

add_executable(backend_conformance conformance.c reference.c samples.c trial.c)
foreach(set ${MERCER_INSTRUCTION_SETS})
  add_variant_test(backend_conformance_${set} ${set} backend_conformance)
  foreach(bits 32 64)
    set(name backend_elementary_${set}_${bits})
    add_library(${name}_checks OBJECT elementary.c)
    target_compile_definitions(${name}_checks PRIVATE REAL_BITS=${bits})
    target_compile_options(${name}_checks PRIVATE ${MERCER_FLAGS_${set}})
    target_include_directories(${name}_checks PRIVATE
      "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
    add_executable(${name} elementary_main.c $<TARGET_OBJECTS:${name}_checks>)
    add_variant_test(${name} ${set} ${name})
  endforeach()
endforeach()

# The cross build has no sanitizers, so under them it would only repeat itself.
if(NOT "neon" IN_LIST MERCER_INSTRUCTION_SETS AND NOT MERCER_SANITIZE)
  get_target_property(sources mercer_objects SOURCES)
  list(FILTER sources INCLUDE REGEX "/src/(base|kernel|backend|gram)/.*\\.c$")
  list(FILTER sources EXCLUDE REGEX "/(options|state|state_rows|blas|dense)\\.c$")
  list(FILTER sources EXCLUDE REGEX "/features/|/random\\.c$")
  add_test(NAME backend_conformance_neon
    COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/neon.sh" "${PROJECT_SOURCE_DIR}"
      "${CMAKE_CURRENT_BINARY_DIR}/neon" ${sources})
  set_tests_properties(backend_conformance_neon PROPERTIES SKIP_RETURN_CODE 77)
endif()
