#!/bin/sh
set -eu
rm -rf dist
cp -R src dist
