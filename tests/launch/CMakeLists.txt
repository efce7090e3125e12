tunefarm_test(launch_test)
target_sources(launch_test PRIVATE ${PROJECT_SOURCE_DIR}/cli/launch/slurm.cpp)
add_dependencies(launch_test tunefarm)
