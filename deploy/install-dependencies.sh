#!/bin/sh
# Makes a venv with what an extra needs. Usage: install-dependencies.sh VENV EXTRA
# torch comes from $TORCH_INDEX, or else from PyPI, whose Linux build holds several GB of CUDA.
set -eu
"${PYTHON:-python}" -m venv --clear "$1"
"$1/bin/python" deploy/requirements.py "$2" >"$1/requirements.txt"
install="$1/bin/pip install --no-cache-dir --constraint constraints.txt"
if [ -n "${TORCH_INDEX:-}" ] && grep -q '^torch>' "$1/requirements.txt"; then
    $install --no-deps --index-url "$TORCH_INDEX" torch
fi
$install --requirement "$1/requirements.txt"
