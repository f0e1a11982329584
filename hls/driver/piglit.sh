#!/bin/sh
# Usage: piglit.sh DRIVER DEVICE FOLDER [PATTERN]
# Runs piglit's OpenCL tests that need no images on weir, and then on PoCL those that weir did not pass.
set -eu
driver=$(realpath "$1") device=$2 folder=$3 pattern=${4:-.}

# Prints NAME,VERDICT for each test, with its subtests summed up.
run() {
  results=$folder/$1
  shift
  piglit run cl --overwrite --all-concurrent --timeout 600 --log-level dummy \
    --exclude-tests 'image|sampler|egl' "$@" "$results" >/dev/null
  piglit summary csv "$results" | awk -F, '{ print $1 "," $NF }' | sort
}

mkdir -p "$folder"
OCL_ICD_VENDORS=$driver WEIR_DEVICE=$device run "$device" --include-tests "$pattern" >"$folder/$device.csv"
grep -v ',pass$' "$folder/$device.csv" | cut -d, -f1 >"$folder/$device.rest" || true
: >"$folder/$device.missed"
if [ -s "$folder/$device.rest" ]; then
  OCL_ICD_VENDORS=pocl.icd run "$device.pocl" --test-list "$folder/$device.rest" |
    sed -n 's/,pass$//p' >"$folder/$device.missed"
fi

echo "$device: $(grep -c ',pass$' "$folder/$device.csv") of $(wc -l <"$folder/$device.csv") tests pass."
echo "Of the rest, PoCL passes these $(wc -l <"$folder/$device.missed"):"
cat "$folder/$device.missed"
