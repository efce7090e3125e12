tunefarm_test(link_test cppzmq)
add_dependencies(link_test tunefarm)
