#!/bin/sh
# Downloads a release of proofloop, checks it against the release's checksums, and installs the program.
#
#   PROOFLOOP_VERSION      such as 0.2.0; by default the latest
#   PROOFLOOP_INSTALL_DIR  by default ~/.local/bin
#   PROOFLOOP_RELEASES     the address of the releases, for a fork or a mirror
#
# It exits 3 if there is no release for this machine, and 1 if a download is not what was published.
set -eu

fail() {
  echo "install: $2" >&2
  exit "$1"
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum "$1"; else shasum -a 256 "$1"; fi | cut -d ' ' -f 1
}

# All of it is one function, so that a script which is cut short on its way does nothing.
main() {
  releases=${PROOFLOOP_RELEASES:-https://github.com/OWNER/proofloop/releases}
  folder=${PROOFLOOP_INSTALL_DIR:-$HOME/.local/bin}
  case ${PROOFLOOP_VERSION:-} in
    "") release=$releases/latest/download ;;
    *) release=$releases/download/v${PROOFLOOP_VERSION#v} ;;
  esac
  case $(uname -sm) in
    "Linux x86_64") platform=x86_64-unknown-linux ;;
    "Linux aarch64" | "Linux arm64") platform=aarch64-unknown-linux ;;
    "Darwin x86_64") platform=x86_64-apple-darwin ;;
    "Darwin arm64") platform=aarch64-apple-darwin ;;
    *) fail 3 "there is no release for $(uname -sm); build one with cargo" ;;
  esac
  command -v curl >/dev/null || fail 3 "curl is needed"

  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  fetch() { curl --fail --silent --show-error --location --retry 2 --output "$scratch/$1" "$release/$1"; }
  fetch SHA256SUMS || fail 3 "there is no release at $release"
  line=$(grep -m 1 " proofloop-[^/]*-${platform}[a-z-]*\.tar\.gz$" "$scratch/SHA256SUMS") ||
    fail 3 "the release at $release has no build for $platform"
  archive=${line##* }
  fetch "$archive" || fail 3 "cannot download $release/$archive"
  [ "$(sha256 "$scratch/$archive")" = "${line%% *}" ] || fail 1 "$archive does not match its checksum; nothing was installed"

  tar -xzf "$scratch/$archive" -C "$scratch"
  mkdir -p "$folder"
  install -m 755 "$scratch/${archive%.tar.gz}/proofloop" "$folder/proofloop"
  echo "Installed $("$folder/proofloop" --version) in $folder."
  case :$PATH: in
    *":$folder:"*) ;;
    *) echo "Add that folder to your PATH." ;;
  esac
}

main
