# A program in C++ builds with pkg-config.

installAndMove prefix
c++ -std=c++17 reverse/Reverse.cpp -o program $(pkg-config --cflags --libs streamexecutor)
runEverywhere ./program
