# A project builds the runtime as a part of itself.

buildProject consumer -DWAY="$Way" -DSOURCE="$Source" -DSE_ENABLE_PTX_CPU=OFF \
  -DSE_ENABLE_CUDA=OFF -DCMAKE_UNITY_BUILD=ON "$@"
SE_PLUGIN_PATH=$Work/consumer.build consumer.build/consumer
