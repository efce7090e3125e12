find_package(ZLIB REQUIRED)

tunefarm_test(replay_test tunefarm_coordinator ZLIB::ZLIB)
add_dependencies(replay_test tunefarm)
