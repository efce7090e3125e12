find_package(BZip2 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(tunefarm_md REQUIRED IMPORTED_TARGET libmd)
pkg_check_modules(tunefarm_sqlite REQUIRED IMPORTED_TARGET sqlite3)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/sysdb/library/[^/]*$")
add_library(tunefarm_sysdb STATIC ${sources})
target_link_libraries(tunefarm_sysdb
  PUBLIC tunefarm_common PRIVATE PkgConfig::tunefarm_sqlite BZip2::BZip2 PkgConfig::tunefarm_md ZLIB::ZLIB)

add_subdirectory(library)
