tunefarm_test(replay_test ZLIB::ZLIB)
add_dependencies(replay_test tunefarm)
