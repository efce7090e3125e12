tunefarm_test(coordinator_test tunefarm_coordinator tunefarm_private_server)
    add_dependencies(coordinator_test tunefarm - keeper)
