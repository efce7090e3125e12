find_library(dnnl_library dnnl REQUIRED)

tunefarm_test(conv_test tunefarm_executor ${dnnl_library} ${CMAKE_DL_LIBS})
target_sources(conv_test PRIVATE ../solver/solver_runner.cpp)
add_dependencies(conv_test executors)
