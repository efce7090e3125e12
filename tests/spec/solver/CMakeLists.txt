add_library(solver_runner STATIC EXCLUDE_FROM_ALL runner/solver_runner.cpp)
target_link_libraries(solver_runner PUBLIC test_support)

tunefarm_test(solver_test solver_runner)
add_dependencies(solver_test executors)
