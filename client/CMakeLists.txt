tunefarm_part(client SOURCES *.cpp db/*.cpp export/*.cpp USES coordinator private_server worker library)
