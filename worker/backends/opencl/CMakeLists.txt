tunefarm_part(opencl SOURCES driver/*.cpp USES gpu)
tunefarm_executor(opencl tunefarm_opencl)
