# The libraries export the C API, and nothing of their insides.

installAndMove prefix
Runtime=$Libraries/libstreamexecutor.so
printf '#include "%s"\n' "$Prefix"/include/streamexecutor-c/*.h >all.c
cc -E -P -I"$Prefix/include" all.c | tr '\n' ' ' | tr ';' '\n' |
  sed -nE 's/.*visibility\("default"\)[^ ]*( noplt\)\))? [^(]*\b(se_[a-z0-9_]+)\(.*/\2/p' | sort -u >declared
has '^se_platform_get$' cat declared

# Each declared function is exported with a version, and nothing else is but
# the byte whose address tells a StreamExecutorError.
diff <(sort declared - <<<se_error_class) <(nm -D --defined-only --format=just-symbols "$Runtime" |
  sed -E '/^STREAMEXECUTOR_1[.0-9]*$/d; s/@@STREAMEXECUTOR_1[.0-9]*$//; t; s/$/ has no version/' | sort)
has 'SONAME.*libstreamexecutor\.so\.1\]' readelf -d "$Runtime"
has NODELETE readelf -d "$Runtime"
lacks 'libLLVM|libcuda|libnvrtc|libOpenCL' readelf -d "$Runtime"
lacks llvm nm -D --undefined-only "$Runtime"

# An old objcopy leaves unique symbols global, under names that end as these do.
listGlobals() {
  nm --extern-only --defined-only --format=just-symbols "$1" | grep -v '\.libStreamExecutor' | sort
}
for Archive in "$Libraries"/lib*.a; do
  Name=$(basename "$Archive" .a)
  Name=${Name#libStreamExecutor}
  case $Name in
  '' | CUDACompiler) continue ;;
  Static) diff declared <(listGlobals "$Archive") ;;
  *) diff <(printf '%s\n' SE_{getPlatform,link}_"${Name,,}") <(listGlobals "$Archive") ;;
  esac
  lacks 'llvm|streamexecutor' nm --undefined-only "$Archive"
done
