#!/bin/sh
set -eu
page=../services/blankverse_services/gateway/page
npx esbuild vendor.js --bundle --minify --format=esm --outfile=$page/vendor.js
for package in $(npm ls --all --omit=dev --parseable | grep node_modules | sort); do
    printf '== %s ==\n\n' "${package##*node_modules/}"
    cat "$package"/LICEN[SC]E*
    echo
done >$page/vendor-licenses.txt
