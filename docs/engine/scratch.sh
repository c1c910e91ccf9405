# `source docs/engine/scratch.sh PATH...` moves an example to an empty folder with links to these,
# so that it can show the commands that a reader types beside the files that the page lists.
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
for path in "$@"; do ln -s "$PWD/$path" "$scratch"; done
cd "$scratch"
