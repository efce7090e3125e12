tunefarm_test(logs_test)
