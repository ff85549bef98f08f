#!/bin/sh
# Unpacks the distribution's arm64 -dev packages into FOLDER. The system's own packages and apt's
# lists stay as they are. Usage: arm-libraries.sh FOLDER
set -eu
folder=$1
packages=$("$(dirname "$0")/deps.sh" --list libraries)
[ "$(cat "$folder/packages" 2>/dev/null)" != "$packages" ] || exit 0

rm -rf "${folder:?}/apt" "${folder:?}/usr"
mkdir -p "$folder/apt/partial"
cd "$folder/apt"
set -- -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists="$PWD" \
    -o Dir::Cache="$PWD" -o Dir::State::Status=/dev/null -o APT::Sandbox::User=root
# One unreachable third-party repository should not stop it.
apt-get "$@" update || true
# shellcheck disable=SC2086 # the names are split on purpose
apt-get "$@" download $packages
for package in ./*.deb; do
    dpkg-deb -x "$package" "$folder"
done
cd "$folder"
rm -rf apt
echo "$packages" >packages
