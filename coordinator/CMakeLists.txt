pkg_check_modules(pqxx REQUIRED IMPORTED_TARGET libpqxx libpq)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

tunefarm_part(private_server SOURCES store/private_server/*.cpp USES process)
tunefarm_part(store SOURCES store/*.cpp store/reading/*.cpp USES miopen search PACKAGES PkgConfig::pqxx)
tunefarm_embed(store embedded_migrations schema/*.sql)
tunefarm_part(coordinator SOURCES scheduling/*.cpp service/*.cpp USES store PACKAGES cppzmq)
tunefarm_part(dashboard SOURCES dashboard/*.cpp USES store PACKAGES PkgConfig::microhttpd PkgConfig::tunefarm_sodium)
