pkg_check_modules(pqxx REQUIRED IMPORTED_TARGET libpqxx libpq)
# Upstream installs a CMake package and a header alone; Debian, a shared library that pkg-config describes.
find_package(httplib CONFIG QUIET)
if(httplib_FOUND)
  set(httplib httplib::httplib)
else()
  pkg_check_modules(cpp_httplib REQUIRED IMPORTED_TARGET cpp-httplib)
  set(httplib PkgConfig::cpp_httplib)
endif()

tunefarm_part(private_server SOURCES store/private_server/*.cpp USES process)
tunefarm_part(store SOURCES store/*.cpp store/reading/*.cpp USES miopen search PACKAGES PkgConfig::pqxx)
tunefarm_embed(store embedded_migrations schema/*.sql)
tunefarm_part(coordinator SOURCES scheduling/*.cpp service/*.cpp USES store PACKAGES cppzmq)
tunefarm_part(dashboard SOURCES dashboard/*.cpp dashboard/http/*.cpp USES store
  PACKAGES ${httplib} PkgConfig::tunefarm_sodium)
