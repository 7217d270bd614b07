# A plugin in C builds from the package, and conforms.

installAndMove prefix
buildProject plugin
prefix/bin/se-conformance --plugin=plugin.build/streamexecutor-serial.so --gtest_brief=1
