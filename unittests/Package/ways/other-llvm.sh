# The package serves a program that is built with another LLVM.

installAndMove prefix
findOtherLLVMs 1
Other=${Others[0]}

# This project has the target LLVMSupport.
buildProject consumer -DLLVM_DIR="$Other/lib/cmake/llvm"
SE_PLUGIN_PATH=$Work/consumer.build consumer.build/consumer

# This one has only LLVM_DIR, and no C.
configureProject reverse -DLLVM_DIR="$Other/lib/cmake/llvm"
for Project in consumer reverse; do
  diff <(echo "$Other") <(ninja -C $Project.build -t commands | grep -oE '/usr/lib/llvm-[0-9]+' | sort -u)
done
configureProject reverse -DLLVM_DIR="$Work" >refusal 2>&1 && false
has 'LLVM_DIR names no' cat refusal

lacks 'llvm|LLVM' "$Config" --no-llvm --cxxflags --ldflags --libs --system-libs
"$Config" --llvm-config="$Work/none" --libs 2>refusal && false
has 'cannot run' cat refusal
