# A program and its extensions share one runtime, whichever kind the program is.

installAndMove prefix
configureProject extensions
cmake --build extensions.build --parallel 2 --target programs
cd extensions.build || exit
export LD_LIBRARY_PATH=$Build/fake-cuda

for Program in program-*; do
  [[ $Program == program-shared ]] || lacks libstreamexecutor ldd "$Program"
  "./$Program" share ./libfirst.so ./libsecond.so
  "./$Program" unload ./libfirst.so
done

# A shared object that links a platform in has no runtime of its own.
lacks ' [Tt] se_' nm --defined-only libsecond.so
if [[ -e program-static ]]; then
  rm "$Libraries/streamexecutor/streamexecutor-cuda.so"
  ./program-shared platform ./libsecond.so
fi

# Flags that were written by hand for 1.0 give the same runtime.
c++ $(find . -name Program.cpp.o) -o by-hand -L"$Libraries" \
  -Wl,-rpath,"$Libraries/streamexecutor" $("$Config" --libs --system-libs)
./by-hand share ./libfirst.so ./libsecond.so
