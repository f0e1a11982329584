#!/bin/sh
# Usage: deb.sh ROOT FILE.deb VERSION DEPENDENCY...
# Packs a tree that `make install-files` has filled, and registers its driver.
set -eu
root=$1 deb=$2 version=$3
shift 3

install -D -m 644 "$root/usr/lib/weir/weir.icd" "$root/etc/OpenCL/vendors/weir.icd"
size=$(du -sk "$root" | cut -f1)
mkdir -p "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<EOF
Package: weir
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The weir project
Section: electronics
Priority: optional
Installed-Size: $size
Depends: $(printf '%s, ' "$@")libstdc++6, libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2))
Provides: opencl-icd
Suggests: yosys, gtkwave
Description: high-level synthesis from OpenCL C and LLVM IR to Verilog
 weir compiles kernels to pipelined Verilog and runs them in Verilator, from
 job files or from OpenCL host programs. It includes aoc and aocl commands.
EOF
dpkg-deb --root-owner-group --build "$root" "$deb"
