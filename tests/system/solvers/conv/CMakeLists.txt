find_library(dnnl_library dnnl REQUIRED)
tunefarm_test(conv_test solver_runner ${dnnl_library} ${CMAKE_DL_LIBS})
add_dependencies(conv_test executors)
