#!/bin/sh
# Checks the format, the lint rules and the types of the page's own code. --write formats it.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/web/node_modules/.bin:$PATH"
page=services/blankverse_services/gateway/page
prettier --print-width 100 --log-level warn "${1:---check}" "$page/!(vendor).{js,css,html}" 'web/{,test/}*.js'
eslint --config web/eslint.config.js "$page" web
tsc --project web
