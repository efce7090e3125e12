find_package(SQLite3 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tunefarm_sysdb STATIC ${sources})
target_link_libraries(tunefarm_sysdb PUBLIC tunefarm_common PRIVATE SQLite::SQLite3)
