find_package(Boost REQUIRED CONFIG COMPONENTS context)
tunefarm_executor(host tunefarm_executor Boost::context ${CMAKE_DL_LIBS})
