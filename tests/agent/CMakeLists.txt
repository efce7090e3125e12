find_package(cppzmq REQUIRED)
find_package(ZLIB REQUIRED)

tunefarm_test(agent_test tunefarm_worker cppzmq ZLIB::ZLIB)
