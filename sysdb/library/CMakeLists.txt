file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# For tunefarm's own programs, which then need no shared library beside them.
add_library(tunefarm_library OBJECT ${sources})
set_target_properties(tunefarm_library PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(tunefarm_library PUBLIC include)
target_link_libraries(tunefarm_library PUBLIC tunefarm_sysdb)
target_compile_definitions(tunefarm_library PRIVATE TUNEFARM_VERSION="${PROJECT_VERSION}")

tunefarm_shared_library(libtunefarm tunefarm "Looks tuned GPU kernels up in tunefarm's system DBs")
target_link_libraries(libtunefarm PRIVATE tunefarm_library)
