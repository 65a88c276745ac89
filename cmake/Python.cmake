# Finds the interpreter, and builds on the OpenBLAS that is installed in its environment.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import scipy_openblas32 as s; print(s.__path__[0], end='')"
  OUTPUT_VARIABLE folder COMMAND_ERROR_IS_FATAL ANY)
set(MERCER_SCIPY_OPENBLAS "${folder}" CACHE PATH "" FORCE)
set(MERCER_BUNDLE_BLAS ON CACHE BOOL "" FORCE)
