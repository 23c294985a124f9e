#!/bin/sh
# Prints the files that it is given as the C strings that texts.h declares.
set -e
echo '#include "report/texts.h"'
for file; do
    echo "const char $(basename "$file" | tr . _)[] ="
    sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' "$file"
    echo ';'
done
