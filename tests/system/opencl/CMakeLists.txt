tunefarm_test(opencl_test)
add_dependencies(opencl_test tunefarm)
