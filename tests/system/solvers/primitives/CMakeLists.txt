find_library(dnnl_library dnnl REQUIRED)
# The references run on the host device inside the test, which reads their outputs.
tunefarm_test(primitives_test solver_runner tunefarm_host ${dnnl_library})
add_dependencies(primitives_test tunefarm-exec-host)
