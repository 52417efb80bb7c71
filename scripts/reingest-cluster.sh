#!/bin/sh
# Brings the backend's checkout up to date with its branch, and has the backend ingest it.
set -eu

usage() {
  cat >&2 <<'END'
Usage: reingest-cluster.sh [kubernetes [KUBECTL_OPTION...]]   the manifests in deploy/kubernetes
       reingest-cluster.sh compose [COMPOSE_OPTION...]        deploy/compose.yaml
       reingest-cluster.sh here                               TCAB_BACKEND_CHECKOUT on this machine

TCAB_TOKEN must hold an operator's token.
END
  exit 2
}

# What runs beside the backend. The token travels in it, and so in no argument list.
commands() {
  printf "export TCAB_TOKEN='%s'\n" "$TCAB_TOKEN"
  cat <<'END'
set -eu
{
  cd "${TCAB_BACKEND_CHECKOUT:?must name the checkout of the backend}"
  # Held to the end, so that no ingest reads a checkout that a second run is changing.
  exec 9>.git/reingest.lock
  flock 9
  GIT_TERMINAL_PROMPT=0 git pull --quiet --ff-only 9>&-
  echo "The checkout is at $(git rev-parse --short HEAD)."
  tcab ingest
} </dev/null
END
}

case ${TCAB_TOKEN-} in "" | *[!A-Za-z0-9_-]*) usage ;; esac

where=${1-kubernetes}
[ $# -eq 0 ] || shift
case $where in
  kubernetes)
    commands | kubectl --namespace tcab "$@" exec -i statefulset/catalog -c server -- sh -s ;;
  compose)
    commands | docker compose -f "$(dirname "$0")/../deploy/compose.yaml" "$@" exec -T api sh -s ;;
  here)
    [ $# -eq 0 ] || usage
    commands | sh -s ;;
  *) usage ;;
esac
