#!/bin/sh
# write-man-pages.sh PMUSIM FOLDER DOCDIR DATADIR
# Writes a man page for the program and one for each command, all from what --help prints.
set -eu
pmusim=$1 folder=$2
VERSION=$("$pmusim" --version)
COMMANDS=$("$pmusim" --help | sed -n 's/^  pmusim \([a-z]*\).*/\1/p')
export VERSION COMMANDS DOCDIR="$3" DATADIR="$4"

for command in '' $COMMANDS; do
    page=pmusim${command:+-$command}
    case $command in
    record | run) topic=recording ;;
    calibrate) topic=calibration ;;
    perf) topic=perf ;;
    report) topic=reports ;;
    diff) topic="diff" ;;
    mix) topic=mixes ;;
    whatif) topic=whatif ;;
    sweep | merge) topic=sweeps ;;
    *) topic="command-line" ;;
    esac
    "$pmusim" ${command:+"$command"} --help |
        awk -v page="$page" -v topic=$topic -f "$(dirname "$0")/man-page.awk" \
            >"$folder/$page.1"
    chmod 644 "$folder/$page.1"
done
