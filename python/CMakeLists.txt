# Lays the package out in the build folder, with links to the sources, so that it can be imported
# from there with PYTHONPATH=<build folder>/python.
set(package "${CMAKE_CURRENT_BINARY_DIR}/mercer")
file(MAKE_DIRECTORY "${package}/lib")

file(GLOB sources CONFIGURE_DEPENDS mercer/*.py)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME)
  file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()
set(library libmercer${CMAKE_SHARED_LIBRARY_SUFFIX})
file(CREATE_LINK "${PROJECT_BINARY_DIR}/${library}" "${package}/lib/${library}" SYMBOLIC)

file(GLOB headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/mercer/*.h")
add_custom_command(OUTPUT "${package}/_declarations.py"
  COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/declare.py"
    "${PROJECT_SOURCE_DIR}/include" "${package}/_declarations.py"
  DEPENDS declare.py ${headers}
  VERBATIM)
add_custom_target(mercer_python ALL DEPENDS "${package}/_declarations.py")
add_dependencies(mercer_python mercer)
