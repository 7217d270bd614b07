# cpack's archive serves streamexecutor-config.

cpack --config "$Build/CPackConfig.cmake" -B . >/dev/null
tar -xf StreamExecutor-*.tar.gz
Config=$(echo StreamExecutor-*/bin/streamexecutor-config)
# A link line for 1.0 names the CUDA compiler's archive.
Compiler=()
[[ -z $(find StreamExecutor-*/ -name streamexecutor-cuda.so) ]] || Compiler=(-lStreamExecutorCUDACompiler)
c++ $("$Config" --cppflags --cxxflags) reverse/Reverse.cpp -o program \
  "${Compiler[@]}" $("$Config" --ldflags --libs --system-libs)
runEverywhere ./program
