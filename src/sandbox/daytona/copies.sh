#!/bin/sh
# Keeps the copies of an app inside a Daytona sandbox. It works in its own folder.
set -eu
cd "$(dirname "$0")"
base=$PWD

# unpack: turns the uploaded archive into the folder that setup runs in.
unpack() {
    mkdir setup setup/tmp
    tar -xzf project.tar.gz -C setup
    rm project.tar.gz
    if [ -f proofloop ]; then chmod +x proofloop; fi
}

# freeze CACHE...: makes the snapshot. Whatever still points at the old folder then fails instead of running old code.
freeze() {
    rm -rf setup/tmp
    mv setup snapshot
    for cache; do
        find snapshot -name site-packages -prune -o -path "*/$cache" -prune -exec rm -rf {} +
    done
    find snapshot -type f \( -path '*/bin/*' -o -path '*/.bin/*' -o -name '*.pth' -o -name '*.egg-link' \
        -o -name '__editable__*.py' \) -size -512 -exec grep -lIF "$base/setup" {} + >pointers || true
    find snapshot -lname "$base/setup/*" >links 2>/dev/null || true
}

# restore COPY [UPLOAD PATH]...: makes the copy equal to the snapshot, then writes each upload. An empty name removes.
restore() {
    copy=$1
    shift
    rm -rf "$copy" 2>/dev/null || { chmod -R u+rwx "$copy" && rm -rf "$copy"; }
    cp -a snapshot "$copy"
    mkdir "$copy/tmp"
    while read -r file; do
        sed "s|$base/setup|$base/$copy|g" "$file" >"$copy/${file#snapshot/}"
    done <pointers
    while read -r link; do
        target=$(readlink "$link")
        ln -sfn "$base/$copy/${target#"$base"/setup/}" "$copy/${link#snapshot/}"
    done <links
    while [ $# -gt 0 ]; do
        if [ -z "$1" ]; then
            rm -f "$copy/$2"
        else
            mkdir -p "$(dirname "$copy/$2")"
            cat "$1" >"$copy/$2"
        fi
        shift 2
    done
}

case $1 in
unpack) unpack ;;
freeze) shift && freeze "$@" ;;
restore) shift && restore "$@" ;;
*) echo "unknown action: $1" >&2 && exit 2 ;;
esac
