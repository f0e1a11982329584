#!/bin/sh
# Usage: check.sh FILE.deb GIT_URL [FLAGS FOR cargo install]
# Installs weir in both ways into an empty folder, and runs the examples there.
set -eu
deb=$(realpath "$1") url=$2
shift 2
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
export WEIR_CACHE="$folder/cache"

run_example() {
  "$1/weir" doctor
  "$1/weir" example "$1.example"
  "$1/weir" run "$1.example/blur.toml" --check -o "$1.example/out"
}

dpkg-deb --extract "$deb" deb
run_example deb/usr/bin
test -f "deb$(cat deb/etc/OpenCL/vendors/weir.icd)"
PATH=$folder/deb/usr/bin:$PATH make -C deb/usr/share/doc/weir/examples/host

cargo install --locked --git "$url" --root cargo "$@" weir weir-llvm
run_example cargo/bin
echo "Both installations work."
