# The .deb that `cpack` makes in the build folder.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "tunefarm maintainers <maintainers@tunefarm.invalid>" CACHE STRING "The .deb's maintainer")
set(CPACK_PACKAGE_DESCRIPTION [[
Finds the fastest correct config of each kernel for each shape and GPU, on one
machine or many, and exports them as a system DB. Includes libtunefarm, with
which applications look kernels up, and its headers.]])
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The private server, and the compiler of the host back end.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "postgresql (>= 15), g++ (>= 4:12)")
# The hip back end loads it, unless the node has a ROCm of its own.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libamdhip64-5)

include(CPack)
