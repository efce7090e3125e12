tunefarm_test(package_test libtunefarm tunefarm_gpu)
add_dependencies(package_test tunefarm libtunefarm-host fake_hip_runtime fake_cuda_driver)
find_path(CUDA_HEADERS cuda.h PATHS ENV CUDA_PATH ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
target_compile_definitions(package_test PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}" LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}"
  CUDA_HEADERS="${CUDA_HEADERS}")
