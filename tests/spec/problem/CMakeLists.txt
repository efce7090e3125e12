tunefarm_test(problem_test)
