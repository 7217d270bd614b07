/* A linker script: -lStreamExecutor means the shared runtime, if it is used. */
INPUT(AS_NEEDED(libstreamexecutor.so.1))
