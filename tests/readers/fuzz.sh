#!/bin/sh
# fuzz.sh SECONDS [READER...]: runs libFuzzer on each reader. What it finds is left in target/readers.
set -eu
cd "$(dirname "$0")/../.."
seconds=$1
shift
[ $# -gt 0 ] || set -- dialect ir board job npy aocx

host=$(rustc --print host-tuple)
work=target/readers
RUSTFLAGS="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
  -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
  -Cllvm-args=-sanitizer-coverage-trace-compares" \
  cargo rustc -p weir-readers --crate-type staticlib --target "$host" --target-dir $work
clang++-19 -fsanitize=fuzzer "$work/$host/debug/libweir_readers.a" -o $work/fuzz

for reader; do
  mkdir -p "$work/$reader"
  seeds=tests/readers/seeds/$reader
  [ "$reader" != board ] || seeds=board-specs/boards
  WEIR_READER=$reader $work/fuzz -max_total_time="$seconds" -max_len=8192 -timeout=10 -rss_limit_mb=4096 \
    -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$work/$reader-" "$work/$reader" "$seeds"
done
