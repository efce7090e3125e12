tunefarm_test(package_test libtunefarm tunefarm_gpu)
add_dependencies(package_test tunefarm libtunefarm-host fake_hip_runtime)
target_compile_definitions(package_test PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}" LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
