# libstreamexecutor-mlir.so, which stands in for MLIR's CUDA runtime wrappers.
