# What pip installs beside the Python sources: the libraries in mercer/lib, and the command.
install(TARGETS mercer LIBRARY DESTINATION mercer/lib)
install(FILES "${PROJECT_BINARY_DIR}/python/mercer/_declarations.py" DESTINATION mercer)
mercer_install_private_blas(mercer/lib)

# Only pip knows where the package will lie as seen from bin/, so the command tries each layout.
set(python python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
set(layouts
  lib/${python}/site-packages   # a virtual environment, conda, --user
  lib64/${python}/site-packages # Fedora
  lib/${python}/dist-packages   # Debian's /usr/local
  lib/python/site-packages      # --user on macOS
  .)                            # --target
list(TRANSFORM layouts REPLACE ".+" "${origin}/../\\0/mercer/lib")
set_target_properties(mercer_cli PROPERTIES INSTALL_RPATH "${layouts}")
install(TARGETS mercer_cli RUNTIME DESTINATION "${SKBUILD_SCRIPTS_DIR}")
