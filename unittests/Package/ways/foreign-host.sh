# A shared object keeps to its own LLVM, in a host that exports a third one.

installAndMove prefix
findOtherLLVMs 2
Ours=${Others[0]} Theirs=${Others[1]}

# The host has the same inline code as the shared objects, made from its LLVM.
c++ $("$Config" --llvm-config="$Theirs/bin/llvm-config" --cxxflags) \
  extensions/{Host,Errors}.cpp -o host -rdynamic \
  $("$Config" --no-llvm --ldflags --libs) "$Theirs/lib/libLLVM.so" -Wl,-rpath,"$Theirs/lib"

configureProject extensions -DLLVM_DIR="$Ours/lib/cmake/llvm"
cmake --build extensions.build --target errors errors-exported
c++ -shared $(find extensions.build -name Errors.cpp.o) -o by-config.so \
  $("$Config" --llvm-config="$Ours/bin/llvm-config" --ldflags --libs --system-libs)
c++ -std=c++17 -fPIC -shared extensions/Errors.cpp -o by-pkg-config.so \
  $(pkg-config --cflags --libs streamexecutor)

# Lists the symbols that the system's loader may bind to another library's.
listOpenSymbols() {
  readelf -rW "$1" | awk '{ print $5 }' | sort -u | c++filt
}
for Object in extensions.build/liberrors.so by-config.so by-pkg-config.so; do
  ./host "$Work/$Object"
  lacks 'llvm::errs\(\)' nm -DC "$Object"
  listOpenSymbols "$Object" >open
  has '^se_error_class' cat open
  has '^ErrorsChecked' cat open
  # No call goes through the tables of these abstract classes.
  lacks llvm:: grep -vE '^(vtable|typeinfo|typeinfo name) for llvm::ErrorInfo<' open
done
has 'T llvm::errs\(\)' nm -DC extensions.build/liberrors-exported.so
