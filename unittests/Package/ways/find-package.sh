# A moved installation serves find_package, and its plugins stand alone.

Prefix="$Work/móved here"
installAndMove "$Prefix"
buildProject reverse
runEverywhere reverse.build/reverse
for Plugin in "$Prefix"/lib*/streamexecutor/*.so; do
  [[ -e $Plugin ]] || continue
  [[ $(nm -D --defined-only --format=just-symbols "$Plugin") == SE_getPlugin ]]
  [[ $(readelf -d "$Plugin") != *libLLVM* ]]
  lacks libstreamexecutor readelf -d "$Plugin"
done
