#!/bin/sh
# Builds cuwhy as it was at COMMIT into FOLDER/build/cuwhy. Usage: build-release.sh COMMIT FOLDER
set -eu
commit=$(git rev-parse --verify "$1^{commit}")
folder=$2
[ "$(cat "$folder/commit" 2>/dev/null)" != "$commit" ] || exit 0

rm -rf "${folder:?}"
mkdir -p "$folder"
git archive "$commit" | tar -x -C "$folder"
make -s -C "$folder" all
echo "$commit" >"$folder/commit"
