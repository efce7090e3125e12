find_package(ZLIB REQUIRED)

tunefarm_executor(replay tunefarm_executor ZLIB::ZLIB)
