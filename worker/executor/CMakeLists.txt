file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/protocol\\.cpp$")
add_library(tunefarm_executor STATIC ${sources})
target_link_libraries(tunefarm_executor PUBLIC tunefarm_executor_protocol)
