# A program has its own LLVM, static or shared.

installAndMove prefix
for Shared in OFF ON; do
  buildProject consumer -DSTREAMEXECUTOR_SHARED_LLVM=$Shared "$@"
  SE_PLUGIN_PATH=$Work/consumer.build consumer.build/consumer
  lacks libLLVM readelf -d consumer.build/streamexecutor-twin.so
done
has libLLVM readelf -d consumer.build/consumer
# The header is made again when its source changes.
sed -i 's/mine/yours/' consumer/kernel.cl
cmake --build consumer.build --target consumer_kernel_cl_h
grep -q yours_kernel consumer.build/consumer.kernels/kernel.cl.h
