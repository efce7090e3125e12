tunefarm_test(sysdb_test)
