tunefarm_test(t1_test tunefarm_sysdb)
add_dependencies(t1_test tunefarm)
