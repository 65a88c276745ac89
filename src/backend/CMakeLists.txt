target_sources(mercer_objects PRIVATE import.c
  cpu/blas.c cpu/cpu.c cpu/dense.c cpu/job.c cpu/orthogonal.c cpu/points.c cpu/regression.c
  cpu/select.c cpu/sinks.c cpu/sparse_layout.c cpu/sparse_points.c)
target_sources(mercer_objects PRIVATE cpu/pivoted.c)

# Each instruction set's compiler flags.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(MERCER_INSTRUCTION_SETS neon CACHE INTERNAL "")
else()
  set(MERCER_INSTRUCTION_SETS baseline avx2 avx512 CACHE INTERNAL "")
  set(MERCER_FLAGS_avx2 -mavx2 -mfma CACHE INTERNAL "")
  set(MERCER_FLAGS_avx512 -mavx512f -mavx512dq -mfma -mprefer-vector-width=512 CACHE INTERNAL "")
endif()

add_library(mercer_variants STATIC)
target_link_libraries(mercer_objects PUBLIC mercer_variants)
foreach(set ${MERCER_INSTRUCTION_SETS})
  foreach(bits 32 64)
    set(variant variant_${set}_${bits})
    add_library(${variant} OBJECT cpu/variant.c)
    target_compile_definitions(${variant} PRIVATE VARIANT=VARIANT_${set}_${bits} REAL_BITS=${bits})
    target_compile_options(${variant} PRIVATE -fopenmp-simd ${MERCER_FLAGS_${set}})
    target_include_directories(${variant} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
    target_sources(mercer_variants PRIVATE $<TARGET_OBJECTS:${variant}>)
  endforeach()
endforeach()
