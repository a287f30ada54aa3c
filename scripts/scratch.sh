# Sourced by scripts that run plugpen, to keep it away from the user's own home and files.
# Sets `root` to the checkout, and enters `workspace`, an empty folder inside `scratch`.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
workspace=$scratch/workspace

export PLUGPEN_HOME=$scratch/home
export CARGO_TARGET_DIR=$root/target/guests

mkdir "$workspace"
cd "$workspace" || exit

fail() {
  echo "error: $*" >&2
  exit 1
}
