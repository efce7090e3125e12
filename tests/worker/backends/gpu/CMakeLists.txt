tunefarm_test(gpu_tests tunefarm_gpu)
add_dependencies(gpu_tests tunefarm-exec-hip tunefarm-exec-cuda fake_hip_runtime fake_cuda_driver)
