# A program in C needs no LLVM, no C++ compiler and no CUDA headers.

installAndMove prefix
for Header in "$Prefix"/include/streamexecutor-c/*.h; do
  echo "#include \"$Header\"" >one.c
  cc -std=c99 -pedantic-errors -Wall -Wextra -Wstrict-prototypes -Werror -fsyntax-only \
    -MD -MF one.d $(pkg-config --cflags streamexecutor-c) one.c
  lacks 'llvm|/cuda[^/]*\.h|/CL/' cat one.d
done

# It is as if the package's LLVM had been removed.
sed -i -E 's,/[^";]*llvm[^";]*/(include|lib),/no-such-llvm/\1,g' \
  "$Libraries"/cmake/StreamExecutor/StreamExecutorConfig.cmake
CXX=false buildProject c -DLLVM_DIR=/no-such-llvm
lacks 'llvm|LLVM|cuda|stdc\+\+' ninja -C c.build -t commands
cc c/Saxpy.c -o by-pkg-config $(pkg-config --cflags --libs streamexecutor-c)
cc c/Saxpy.c -o by-hand -I"$Prefix/include" -L"$Libraries" -lstreamexecutor

[[ ${Platforms[*]} == *ptx-cpu* ]] || skip "the example's kernel needs ptx-cpu"
for Program in c.build/saxpy ./by-pkg-config; do
  "$Program" ptx-cpu
  [[ ! -e $Libraries/streamexecutor/streamexecutor-cuda.so ]] || "$Program" cuda || (($? == 77))
done

# The plugins are found beside the library, even once a program is built.
mv prefix again
LD_LIBRARY_PATH=${Libraries/#$Prefix/$Work/again} ./by-hand ptx-cpu
