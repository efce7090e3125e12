# Apart from the program, so that it can be tested on recorded output.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(tunefarm_miopen STATIC ${sources})
target_link_libraries(tunefarm_miopen PUBLIC tunefarm_executor tunefarm_sysdb)

add_executable(tunefarm-exec-miopen main.cpp)
target_link_libraries(tunefarm-exec-miopen PRIVATE tunefarm_miopen)
add_dependencies(executors tunefarm-exec-miopen)
