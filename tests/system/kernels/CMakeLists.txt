tunefarm_test(kernels_test)
add_dependencies(kernels_test tunefarm)
