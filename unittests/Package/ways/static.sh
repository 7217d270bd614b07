# A program that links a platform in runs with nothing of the package, in C and
# in C++, and with any LLVM of its own.

installAndMove prefix
[[ -e $Libraries/libStreamExecutorCUDA.a ]] || skip "the cuda platform was not built"
findOtherLLVMs 0
# The platform comes last, and a linker that keeps every library is no obstacle.
export LDFLAGS=-Wl,--no-as-needed
echo 'target_link_libraries(saxpy PRIVATE StreamExecutor::CUDA)' >>c/CMakeLists.txt
CXX=false buildProject c
configureProject extensions ${Others[0]:+"-DLLVM_DIR=${Others[0]}/lib/cmake/llvm"}
cmake --build extensions.build --target alone

# It can still load the plugins that it finds.
[[ ${Platforms[*]} != *ptx-cpu* ]] || c.build/saxpy ptx-cpu

rm -r prefix
export LD_LIBRARY_PATH=$Build/fake-cuda
lacks 'streamexecutor|libLLVM' ldd c.build/saxpy extensions.build/alone
# The fake driver runs no kernel, so the results are wrong.
c.build/saxpy cuda >printed || true
has 'results are right on Fake GPU' cat printed
extensions.build/alone
