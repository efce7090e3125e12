tunefarm_test(common_test)
