"""Stand-ins for `node` and `bun` at the head of a test command's PATH."""

import shlex
import shutil
from pathlib import Path

_FIND = """#!/bin/sh
real=$(
  IFS=:; set -f
  for it in $PATH; do
    [ "$it" != {here} ] && [ -f "$it/{name}" ] && [ -x "$it/{name}" ] && printf %s "$it/{name}" && break
  done
)
[ -n "$STEPSTONE_TEST_RESULTS" ] || exec "$real" "$@"
"""
# A script that sets NODE_OPTIONS drops the recorder.
_NODE = """case $NODE_OPTIONS in *{preload}*) ;; *) export NODE_OPTIONS="--require "{preload}" $NODE_OPTIONS" ;; esac
exec "$real" "$@"
"""
# Bun preloads nothing. It lists each test on standard error, unless it takes its reader for an agent.
_BUN = """[ "$1" = test ] || exec "$real" "$@"
report=$STEPSTONE_TEST_RESULTS/$$
unset STEPSTONE_TEST_RESULTS AGENT CLAUDECODE REPL_ID FORCE_COLOR
for word; do
  shift
  case $word in
    --bail | --bail=* | --dots | --reporter=dots | --only-failures) ;;
    *[!0-9]*) set -- "$@" "$word" ;;
    *) [ "$last" = --bail ] || set -- "$@" "$word" ;;
  esac
  last=$word
done
exec 3>&1
code=$({{ {{ "$real" "$@" 2>&1 >&3 4>&-; echo $? >&4; }} | tee "$report.bun.bun" >&2; }} 4>&1)
exit "$code"
"""


def write(folder: Path, preload: str, path: str) -> None:
    """`preload` is the recorder as NODE_OPTIONS spells it, and `path` is where the real programs are."""
    folder.mkdir()
    for name, body in {"node": _NODE, "bun": _BUN}.items():
        if shutil.which(name, path=path):
            script = (_FIND + body).format(name=name, here=shlex.quote(str(folder)), preload=shlex.quote(preload))
            (folder / name).write_text(script, encoding="utf-8", errors="surrogateescape")
            (folder / name).chmod(0o755)
