pkg_check_modules(tunefarm_sqlite REQUIRED IMPORTED_TARGET sqlite3)

tunefarm_part(sysdb SOURCES *.cpp USES prediction PACKAGES PkgConfig::tunefarm_sqlite ZLIB::ZLIB)
add_subdirectory(library)
