tunefarm_test(spec_test)
