tunefarm_test(model_test)
