# pip builds a wheel, which needs nothing else. To save time, it is not optimized
# and has only the smallest plugin.

[[ ${SE_PYTHON:-} ]] || skip "the Python package is not built"
CMAKE_ARGS="$* -DSE_ENABLE_PTX_CPU=OFF -DSE_ENABLE_CUDA=OFF -DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG" \
  "$SE_PYTHON" -m pip wheel --quiet "$Source"
"$SE_PYTHON" -m pip install --quiet --no-index --target site streamexecutor-*.whl
test -e site/streamexecutor/py.typed -a -e site/streamexecutor/_native.pyi
inPython() { PYTHONPATH=site "$SE_PYTHON" -c "$1"; }

has "$Work/site/streamexecutor/lib/libstreamexecutor.so.1" inPython \
  'import streamexecutor as se; se.Device("host").stream().wait(); print(open("/proc/self/maps").read())'
if [[ -e $Build/lib/streamexecutor/streamexecutor-opencl.so ]]; then
  has opencl inPython 'import streamexecutor as se; print(se.platform_names())'
fi

if inPython 'import triton' 2>/dev/null; then
  TRITON_DEFAULT_BACKEND=streamexecutor SE_PLATFORM=dry-run has '^dry-run$' inPython \
    'import triton; print(triton.runtime.driver.active.platform)'
  has '^False$' inPython \
    'import triton; print(triton.backends.backends["streamexecutor"].driver.is_active())'
fi
