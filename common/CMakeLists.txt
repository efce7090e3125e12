find_package(spdlog REQUIRED)
find_package(ZLIB REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(tunefarm_sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(tunefarm_zstd REQUIRED IMPORTED_TARGET libzstd)

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/solvers/* ${PROJECT_SOURCE_DIR}/schema/*.sql ${PROJECT_SOURCE_DIR}/worker/prelude/*)
list(APPEND embedded examples/rowsum/campaign.toml examples/rowsum/rowsum.hip examples/rowsum/rowsum.toml)
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)
add_custom_command(
  OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}" -DOUTPUT=embedded.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded_paths} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  COMMENT "Embedding solvers, migrations, preludes and the example"
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tunefarm_common STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
target_include_directories(tunefarm_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tunefarm_common
  PUBLIC fmt::fmt Threads::Threads nlohmann_json::nlohmann_json
  PRIVATE spdlog::spdlog tomlplusplus::tomlplusplus PkgConfig::tunefarm_sodium PkgConfig::tunefarm_zstd ZLIB::ZLIB)
