# Upstream installs a CMake package and a header alone; Debian, a shared library that pkg-config describes.
find_package(httplib CONFIG QUIET)
if(httplib_FOUND)
  set(httplib httplib::httplib)
else()
  pkg_check_modules(cpp_httplib REQUIRED IMPORTED_TARGET cpp-httplib)
  set(httplib PkgConfig::cpp_httplib)
endif()
pkg_check_modules(tunefarm_sodium REQUIRED IMPORTED_TARGET libsodium)

file(GLOB sources CONFIGURE_DEPENDS *.cpp http/*.cpp)
add_library(tunefarm_dashboard STATIC ${sources})
target_link_libraries(tunefarm_dashboard PUBLIC tunefarm_coordinator PRIVATE ${httplib} PkgConfig::tunefarm_sodium)
