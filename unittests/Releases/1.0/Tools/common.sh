# shellcheck shell=bash
# What the scripts share. Each takes the directory of the tools first, works in
# a directory of its own, and ends at its first failure.

set -eEuo pipefail
trap 'echo "$0:$LINENO: a check failed: $BASH_COMMAND" >&2' ERR

Release=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck disable=SC2034 # It is for the scripts.
Data=$Release/Data
Tools=$(cd "$1" && pwd)
shift

Work=$(mktemp -d)
trap 'rm -rf "$Work"' EXIT
cd "$Work"

# prints PATTERN COMMAND...: the command succeeds, and a line of its output
# matches the pattern.
prints() {
  "${@:2}" >output || { cat output && false; }
  grep -qE -- "$1" output || { cat output && echo "expected: $1" && false; }
}

# refuses COMMAND...: the command ends with status 1, and says why.
refuses() {
  local Status=0
  "$@" >output 2>errors || Status=$?
  ((Status == 1))
  [[ -s errors ]]
}

# hasGenericOptions TOOL
hasGenericOptions() {
  prints "$1" "$Tools/$1" --help
  prints "$1" "$Tools/$1" --help-list
  prints . "$Tools/$1" --version
  refuses "$Tools/$1" --no-such-option
}
