#!/bin/sh
# Writes each .proto file's stubs, and openapi.json, under the folder given: `.` updates the checkout.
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

page=$out/services/blankverse_services/gateway/page
mkdir -p "$page"
"$bin/python" -m grpc_tools.protoc --proto_path=protos --include_source_info \
    --descriptor_set_out="$page/descriptors" protos/blankverse/v1/blankverse.proto
"$bin/python" -P protos/openapi.py "$page/descriptors" "$page/openapi.json"
rm "$page/descriptors"
