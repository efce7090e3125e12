find_package(Boost REQUIRED CONFIG COMPONENTS context)
tunefarm_part(host SOURCES device/*.cpp USES spec PACKAGES Boost::context ${CMAKE_DL_LIBS})
add_subdirectory(library)

if(TUNEFARM_PROGRAMS)
  tunefarm_executor(host tunefarm_host tunefarm_executor)
endif()
