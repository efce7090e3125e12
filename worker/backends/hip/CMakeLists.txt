tunefarm_executor(hip tunefarm_gpu)
