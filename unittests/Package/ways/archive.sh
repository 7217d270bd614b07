# cpack's archive serves streamexecutor-config.

cpack --config "$Build/CPackConfig.cmake" -B . >/dev/null
tar -xf StreamExecutor-*.tar.gz
Config=$(echo StreamExecutor-*/bin/streamexecutor-config)
c++ $("$Config" --cppflags --cxxflags) reverse/Reverse.cpp -o program \
  $("$Config" --ldflags --libs --system-libs)
runEverywhere ./program
