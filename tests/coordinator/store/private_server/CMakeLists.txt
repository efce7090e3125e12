pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)

add_executable(private_server_user EXCLUDE_FROM_ALL user/main.cpp)
target_link_libraries(private_server_user PRIVATE tunefarm_private_server PkgConfig::libpq)
target_compile_options(private_server_user PRIVATE -O0)

set(test_properties ENVIRONMENT TUNEFARM_TEST_CLUSTERS=)  # These tests are about initdb and fsync too.
tunefarm_test(private_server_tests PkgConfig::libpq)
add_dependencies(private_server_tests private_server_user tunefarm-keeper)
