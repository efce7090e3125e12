tunefarm_test(host_tests tunefarm_executor)
add_dependencies(host_tests tunefarm-exec-host)
