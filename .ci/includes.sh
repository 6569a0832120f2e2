#!/usr/bin/env bash
# Checks that includes follow the arrows of docs/architecture.md. An arrow carries through, and
# the program sees nothing of the library but cql.h.
set -euo pipefail
cd "$(dirname "$0")/.."

declare -A ARROWS=(
    [engine]='planner checkpoint' [checkpoint]='brooklet'
    [planner]='functions relops io' [functions]='parser' [parser]='core'
    [relops]='windows' [windows]='brooklet' [io]='brooklet' [brooklet]='core' [core]='' [shell]=''
)

reachable() {
    echo "$1"
    for next in ${ARROWS[$1]}; do reachable "$next"; done
}

status=0
for folder in "${!ARROWS[@]}"; do
    [[ -d $folder ]] || continue
    allowed="($(reachable "$folder" | sort -u | paste -sd '|'))/"
    [[ $folder == shell ]] && allowed+='|engine/cql\.h'
    if grep -rnE '^ *# *include +"' "$folder" | grep -vE "include +\"($allowed)"; then
        echo "$folder/ may not include the above"
        status=1
    fi
done
exit $status
