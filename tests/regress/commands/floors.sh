# Includes run one way, by the list in sim/floors, and no folder outgrows its job.
. "$(dirname "$0")/../helpers/common.sh"

MOST_LINES=5000

# faults FOLDER: prints what is wrong with the sources in it.
faults() (
    cd "$1"
    # The build makes texts.c of scripts and presets.
    find . -name '*.[ch]' ! -name texts.c ! -name '*_texts.c' -o -name '*.cpp' | sort | xargs awk -v most=$MOST_LINES '
        function folder_of(path) {
            sub(/^\.\//, "", path)
            sub(/\/[^\/]*$/, "", path)
            return path ~ /^include/ ? "include" : path
        }
        FILENAME == "floors" {
            for (i = 1; i <= NF && !/^#/; i++)
                floor[$i] = FNR
            next
        }
        FNR == 1 && !((folder = folder_of(FILENAME)) in floor) { print FILENAME ": its folder has no floor" }
        ++lines[folder] == most + 1 { print folder ": over " most " lines" }
        /^# *include +"/ && split($0, parts, "\"") && parts[2] ~ /\// {
            other = folder_of(parts[2])
            if (other != folder && !(other in floor && floor[other] < floor[folder]))
                print FILENAME ":" FNR ": " parts[2] " is not on a lower floor"
        }' floors
)

mkdir -p made/{low,left,right,stray}
printf '%s\n' low 'left right' >made/floors
echo '#include "left/a.h"' >made/low/up.c
printf '#include "%s"\n' low/a.h right/a.h left/a.h >made/left/across.c
seq $((MOST_LINES + 1)) >made/right/long.c
echo >made/stray/a.c
expect "the check finds each kind of fault" "$(faults made)" "./left/across.c:2: right/a.h is not on a lower floor
./low/up.c:1: left/a.h is not on a lower floor
right: over $MOST_LINES lines
./stray/a.c: its folder has no floor"

expect "faults in sim" "$(faults "$SOURCE_DIR/sim")" ""
