# The HTML report, as headless Chromium shows it.
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/regress/report_lib.sh"
need_program chromium

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --user-data-dir="$PWD/browser" --enable-logging=stderr)
[ "$(id -u)" != 0 ] || flags+=(--no-sandbox) # it will not start as root otherwise

# show [SCRIPT]: runs the newest run's page and then SCRIPT, and keeps what is visible in shown.html.
show() {
    "$PMUSIM" report --html page.html
    echo "<script>${1:-}; for (const s of [...document.scripts]) s.remove()</script>" >>page.html
    timeout 60 chromium "${flags[@]}" --dump-dom "file://$PWD/page.html" >shown.html 2>browser.log ||
        fail "chromium: $(tail -5 browser.log)"
    ! grep CONSOLE browser.log || fail "the page wrote to the console"
}

hostile_run 100
show 'const choice = document.querySelector("select");
      choice.value = "l1d_misses";
      choice.dispatchEvent(new Event("change"));
      document.body.append("open: " + document.querySelector(".listing").checkVisibility());
      document.querySelector("button").click();
      document.body.append(" then " + document.querySelector(".listing").checkVisibility())'
escaped='=1+1 &lt;/script&gt;&lt;script&gt;document.title="ran"&lt;/script&gt;&lt;img src=x&gt;'
for place in '<title>' '<h1>' 'region </small>' 'aria-expanded="false">' '<td class="text">' \
    '<td>' 'false sharing</span>'; do
    expect_in shown.html "$place$escaped"
done
! grep -q '<img' shown.html || fail "a name became markup"
expect_in shown.html "open: true then false"
expect_in shown.html "<td class=\"number\">$(total l1d_misses)</td>"
expect "a timeline for the core and one for its L2" "$(grep -o '<svg' shown.html | wc -l)" 2
expect_in shown.html "Cycles 500 to 1,000"

replay --trace "$SOURCE_DIR/traces/frame.trace" -e ibs_op/period=144/
show
expect_in shown.html "title=\"Stalled: $(sql "SELECT printf('%,d', $(total gpu_wz_stalled))") ("
expect_in shown.html "Loads that missed the L1D"

replay --trace "$SOURCE_DIR/traces/app.trace" --mode functional
show
expect_in shown.html "This run has no intervals"
expect_in shown.html "There are no cycles"
expect_in shown.html '<section id="run">'

replay --trace hostile.trace --mode functional
show
expect_in shown.html "Finding contended lines takes a timed run"
