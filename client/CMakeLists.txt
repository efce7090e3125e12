tunefarm_part(client SOURCES *.cpp db/*.cpp USES coordinator private_server worker library)
