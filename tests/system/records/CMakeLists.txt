tunefarm_test(records_test)
add_dependencies(records_test tunefarm)
