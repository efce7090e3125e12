add_subdirectory(dashboard)
add_subdirectory(private_server)

pkg_check_modules(pqxx REQUIRED IMPORTED_TARGET libpqxx libpq)
pkg_check_modules(zmq REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(eigen REQUIRED IMPORTED_TARGET eigen3)

file(GLOB sources CONFIGURE_DEPENDS *.cpp search/*.cpp search/model/*.cpp store/*.cpp store/reading/*.cpp)
add_library(tunefarm_coordinator STATIC ${sources})
target_link_libraries(tunefarm_coordinator PUBLIC tunefarm_sysdb PRIVATE PkgConfig::pqxx PkgConfig::zmq PkgConfig::eigen)
