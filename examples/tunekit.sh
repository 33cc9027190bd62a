#!/bin/sh
# Makes a git repository of the invented project in the given folder: one tagged commit for each folder in tunekit/.
set -eu
releases=$(cd "$(dirname "$0")/tunekit" && pwd)
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
[ ! -e "$1/.git" ] || exit 0
git init --quiet --initial-branch main "$1"
for release in "$releases"/*; do
    cp -R "$release/." "$1"
    git -C "$1" add --all
    git -C "$1" -c user.name=tunekit -c user.email=tunekit@example.com commit --quiet --message "Release ${release##*/}"
    git -C "$1" tag "v${release##*/}"
done
