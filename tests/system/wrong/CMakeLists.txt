tunefarm_test(wrong_test)
add_dependencies(wrong_test tunefarm)
