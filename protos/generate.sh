#!/bin/sh
# Writes the stubs of every .proto file under the folder given: `.` updates the checkout.
set -eu
out=$1
bin=${BIN:-.venv/bin}
generate() {
    mkdir -p "$2"
    PATH="$bin:$PATH" "$bin/python" -m grpc_tools.protoc --proto_path=protos \
        --python_out="$2" --grpc_python_out="$2" --mypy_out="quiet:$2" --mypy_grpc_out="quiet,only_sync:$2" "$1"
}
generate protos/blankverse/v1/blankverse.proto "$out"
generate protos/blankverse_services/encoder/inference.proto "$out/services"
