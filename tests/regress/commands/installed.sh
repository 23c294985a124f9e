# installed.sh DATADIR MANDIR DOCDIR LIBDIR: uses an installed $PMUSIM, and nothing of its source.
data=$1 man=$2 manual=$3 lib=$4
. "$(dirname "$0")/../helpers/common.sh"

mkdir "another folder" && cd "another folder"
ln -s "$PMUSIM" pmusim
PATH=$PWD:$PATH
PMUSIM=pmusim
sample=$data/pmusim/traces/app.trace

for preset in $(pmusim list machines | sed -n 's/^  \([^ ][^ ]*\).*/\1/p'); do
    expect "the file of $preset is the preset" \
        "$(pmusim list settings --machine "$data/pmusim/presets/$preset.ini")" \
        "$(pmusim list settings --machine "$preset")"
done
pmusim sweep --quiet --trace "$sample" --limit 1k --vary l2.ways=4,8
pmusim report --html page.html
expect "a sweep and its page" "$(sql 'SELECT count(*) FROM sweep') $(grep -c '"axes"' page.html)" "2 1"

export PKG_CONFIG_PATH=$lib/pkgconfig
echo 'load 0x1000' >load.trace
cat >user.c <<'END'
#include <pix3.h>
#include <pmusim/pmusim.h>
#include <stdio.h>

int main(void)
{
    struct pmusim *machine = pmusim_new();

    printf("pmusim %s\n", pmusim_version());
    if (pmusim_add_trace(machine, "load.trace", NULL) || pmusim_finish(machine))
        puts(pmusim_error(machine));
    pmusim_free(machine);
}
END
eval "${CC:-cc} -Wall -Werror -o user user.c $(pkg-config --cflags --libs pmusim)"
expect "a program that uses the library" "$(./user)" "$(pmusim --version)"

for row in ip_stride:l1d.prefetcher=ip_stride best_offset:l2.prefetcher=best_offset lru:l2.replacement=plain_lru \
    rrip:l2.replacement=drrip ship:l2.replacement=ship gshare:branch.predictor=gshare; do
    eval "${CC:-cc} -O2 -Wall -Wextra -Werror -shared -fPIC $(pkg-config --cflags pmusim)" \
        '-o example.so "$manual/examples/${row%:*}.c"'
    replay --plugin example.so --set "${row#*:}" --trace "$sample" --limit 1k
    expect "the example $row" "$(sql "SELECT key || '=' || policy FROM plugins WHERE run IN last")" "${row#*:}"
done

if pmusim record -o true.trace -- true 2>said.txt; then
    replay --trace true.trace
    expect_true "a recording" "$(total instructions) > 10000"
    pmusim run --quiet --db run.db -- true
    expect "a live run" "$(sqlite3 -init /dev/null run.db 'SELECT status FROM runs')" complete
else
    grep -F "this pmusim cannot record" said.txt || fail "$(cat said.txt)"
fi

for link in $(grep -o '](docs/[^)#]*' "$manual/README.md" | cut -c3-); do
    [ -s "$manual/$link" ] || fail "the manual lacks $link"
done

commands=$(pmusim --help | sed -n 's/^  pmusim \([a-z]*\).*/\1/p')
for command in '' $commands; do
    page=$man/man1/pmusim${command:+-$command}.1
    [ -s "$page" ] || fail "there is no $page"
    topic=$(grep -o 'docs/[a-z\\-]*\.md' "$page" | tr -d '\\')
    grep -qF "pmusim ${command:---trace}" "$manual/$topic" || fail "$page points to $topic"
    command -v groff >/dev/null || { echo "not rendered, for want of groff: $page" && continue; }
    groff -man -ww -Tascii -P-cbou -rLL=300n "$page" 2>warnings.txt | tr -s ' \n' ' ' >page.txt
    expect "${page##*/} renders without warnings" "$(cat warnings.txt)" ""
    pmusim $command --help | sed -n '/^  -/{s/  */ /g;p}' >rows.txt
    while read -r row; do
        grep -qF -- "$row" page.txt || fail "$page lacks '$row'"
    done <rows.txt
done

# offers LINE: what bash would put in place of the last piece of the line.
offers() (
    set +eu
    . "$data/bash-completion/completions/pmusim"
    COMP_LINE=$1 COMP_POINT=${#1}
    _pmusim pmusim "${1##*[ =:]}"
    echo "${COMPREPLY[*]}"
)
expect "completion of commands" "$(offers 'pmusim ')" "$(echo $commands)"
expect "of a replay's options" "$(offers 'pmusim --trace x --w')" "--warmup --weights"
expect "of a command's options" "$(offers 'pmusim sweep --quiet --s')" \
    "--slurm --set --skip --simpoints --simpoint-length --seed"
expect "of what a command does" "$(offers 'pmusim trace ')" "info dump convert bbv"
expect "of lists" "$(offers 'pmusim list s')" "stats settings"
expect "of modes" "$(offers 'pmusim --mode ')" "timed sampled functional lockstep"
expect "of presets" "$(offers 'pmusim --machine=k')" kabini
expect "of settings" "$(offers 'pmusim sweep --vary l2.wa')" l2.ways=
expect "of events" "$(offers 'pmusim -e cycles,l2i::L2MissA')" L2MissAll
expect "files are left to bash" "$(offers 'pmusim --trace ')$(offers 'pmusim record -- ls --h')" ""
