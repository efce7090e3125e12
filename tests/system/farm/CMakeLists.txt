tunefarm_test(farm_test)
add_dependencies(farm_test tunefarm)
