find_package(cppzmq REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tunefarm_worker STATIC ${sources})
target_link_libraries(tunefarm_worker PUBLIC tunefarm_executor_protocol PRIVATE cppzmq)
add_dependencies(tunefarm_worker executors)
