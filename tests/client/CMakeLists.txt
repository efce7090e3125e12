tunefarm_test(client_test)
