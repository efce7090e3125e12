tunefarm_test(host_tests)
add_dependencies(host_tests tunefarm-exec-host)
