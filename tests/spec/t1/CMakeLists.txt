tunefarm_test(t1_test)
add_dependencies(t1_test tunefarm)
