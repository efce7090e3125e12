tunefarm_executor(cuda tunefarm_gpu)
