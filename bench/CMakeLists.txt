add_executable(bench-compile-rate EXCLUDE_FROM_ALL compile_rate.cpp)
target_link_libraries(bench-compile-rate PRIVATE tunefarm_worker)
add_dependencies(bench-compile-rate tunefarm)

add_custom_target(benchmarks)
add_dependencies(benchmarks bench-compile-rate)
