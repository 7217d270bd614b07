# A project takes the latest commit with FetchContent. The build that follows is
# the one that subdirectory.sh runs.

git -C "$Source" rev-parse --git-dir >/dev/null || skip "this is not a clone"
configureProject consumer -DWAY="$Way" -DSOURCE="$Source" -DSE_ENABLE_PTX_CPU=OFF \
  -DSE_ENABLE_CUDA=OFF "$@"
has 'StreamExecutorRuntime.*Launch.cpp' ninja -C consumer.build -t commands consumer
