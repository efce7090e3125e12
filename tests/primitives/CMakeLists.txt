find_library(dnnl_library dnnl REQUIRED)
find_package(Boost REQUIRED CONFIG COMPONENTS context)
tunefarm_test(primitives_test tunefarm_executor Boost::context ${CMAKE_DL_LIBS} ${dnnl_library})
# The references run on the host device inside the test, which reads their outputs.
target_sources(primitives_test PRIVATE
  ../solver/solver_runner.cpp "$<FILTER:$<TARGET_OBJECTS:tunefarm-exec-host>,EXCLUDE,/main\\.cpp>")
add_dependencies(primitives_test tunefarm-exec-host)
