find_library(dnnl_library dnnl REQUIRED)
find_package(Boost REQUIRED CONFIG COMPONENTS context)
tunefarm_test(primitives_test tunefarm_executor Boost::context ${CMAKE_DL_LIBS} ${dnnl_library})
# The references run on the host device inside the test, which reads their outputs.
file(GLOB host_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/worker/host/*.cpp)
list(FILTER host_sources EXCLUDE REGEX "/main\\.cpp$")
target_sources(primitives_test PRIVATE ../solver/solver_runner.cpp ${host_sources})
add_dependencies(primitives_test tunefarm-exec-host)
