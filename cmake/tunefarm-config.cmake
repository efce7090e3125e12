# Defines tunefarm::tunefarm, and tunefarm::tunefarm-host for running kernels on the CPU.
include(${CMAKE_CURRENT_LIST_DIR}/tunefarm-targets.cmake)
