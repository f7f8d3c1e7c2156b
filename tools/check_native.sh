#!/usr/bin/env bash
# Test two other builds of the native kernels, in a copy of the checkout.
# Usage: check_native.sh PYTHON
set -euo pipefail
python=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$(dirname "$0")/.."
cp -r functorch_lite native tests LICENSE README.md pyproject.toml setup.py "$folder"
cd "$folder"

build() {
  rm -f functorch_lite/_kernels/native/*.so
  CPPFLAGS=$1 "$python" setup.py --quiet build_ext --inplace --force
}
tests=("$python" -m pytest -n auto --quiet tests/kernels/test_native_kernels.py)

build -DLANES=16
"${tests[@]}"

# Python itself is not built with the sanitizer, and leaves memory to the system when it exits.
build -fsanitize=address
LD_PRELOAD="$(c++ -print-file-name=libasan.so) $(c++ -print-file-name=libstdc++.so)" \
  ASAN_OPTIONS=detect_leaks=0 "${tests[@]}"
