tunefarm_test(agent_test cppzmq ZLIB::ZLIB)
