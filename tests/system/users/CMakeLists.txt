tunefarm_test(users_test)
add_dependencies(users_test tunefarm)
