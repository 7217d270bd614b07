# The same, from the latest commit, with FetchContent.

git -C "$Source" rev-parse --git-dir >/dev/null || skip "this is not a clone"
source "$Here/ways/subdirectory.sh"
