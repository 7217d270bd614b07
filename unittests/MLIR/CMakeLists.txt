# The tests of libstreamexecutor-mlir.so.
