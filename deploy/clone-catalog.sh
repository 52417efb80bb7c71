#!/bin/sh
# Makes the backend's checkout if there is none. Only scripts/reingest-cluster.sh moves it on.
set -eu
checkout=${TCAB_BACKEND_CHECKOUT:?}
[ ! -e "$checkout" ] || exit 0

rm -rf "$checkout.partial"
GIT_TERMINAL_PROMPT=0 git clone --quiet --depth 1 --branch "${CATALOG_BRANCH:?}" \
  -- "${CATALOG_REPOSITORY:?}" "$checkout.partial"
mv "$checkout.partial" "$checkout"
