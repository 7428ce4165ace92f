#!/bin/sh
# Comes first on PATH as `php`, and gives `php -S … ROUTER` router.php instead.
here=${0%/*}:
case $PATH in *"$here"*) PATH=${PATH%%"$here"*}${PATH#*"$here"} ;; esac

left=$# serves=no
for argument; do
  shift
  left=$((left - 1))
  case $serves,$left,$argument in
  no,*,-S*) serves=yes ;;
  yes,0,*.php)
    if [ -f "$argument" ] && [ -n "$PROOFLOOP_COLLECTOR" ]; then
      export PROOFLOOP_ROUTER="$argument"
      argument=$PROOFLOOP_COLLECTOR/router.php
    fi
    ;;
  esac
  set -- "$@" "$argument"
done
exec php "$@"
