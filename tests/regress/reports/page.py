"""Reads the pages that page.sh made, as a user would, and compares them with their databases."""
import os
import pathlib
import shlex
import sqlite3
import subprocess

from browser import Browser

SOURCE = pathlib.Path(os.environ["SOURCE_DIR"])
LEGIBILITY = (SOURCE / "tests/regress/helpers/legibility.js").read_text()
OPEN_ALL = """for (let depth = 0; depth < 3; depth++) {
    for (const closed of document.querySelectorAll("details:not([open], #run *) > summary")) closed.click();
}"""


def expect(what, got, want):
    assert got == want, f"{what}: got {got!r}, want {want!r}"
    print("ok:", what)


def expect_in(query, text):
    shown = page.texts(query)
    assert any(text in each for each in shown), f"{query} lacks {text!r}: {str(shown)[:2000]}"
    print("ok:", query, "has", ascii(text))


def visit(name):
    global database
    database = sqlite3.connect(f"{name}.db")
    page.view(390, "light")
    page.open(f"{name}.html")


def value(query):
    return database.execute(query).fetchone()[0]


def total(name):
    return value(f"SELECT value FROM totals WHERE run = 1 AND name = '{name}'")


def expect_legible(views=((390, "dark"), (1100, "light"))):
    page.run(OPEN_ALL)
    for width, theme in views:
        page.view(width, theme)
        expect(f"faults at {width} px, {theme}", page.run(LEGIBILITY), [])


def choose(label, keys):
    page.focus(f'select[aria-label="{label}"]')
    page.press(*keys)


def names_stay_text():
    visit("hostile")
    page.run(OPEN_ALL)
    name = '=1+1 </script><script>document.title="ran"</script><img src=x>'
    for query in ("h1", ".notice", "#whatif h3", "#units td", "#lines .quote", "#reads td", "#functions td.text",
                  "#instructions td.text", "#allocations .quote", "#variables td", "#sharing h3"):
        expect_in(query, name)
    expect_in(".flame", "=1+1")
    expect("no name became markup", page.run("[document.images.length, document.scripts.length]"), [0, 3])
    expect_in("#reads", "18,446,744,073,709,551,615")
    expect("a quiet neighbour does not name a contended line", "bystander" in page.texts("#sharing h3")[0], False)
    expect_in("#sharing td.name", "without_lines")
    page.tap("#sharing .link")
    expect_in("dialog .chosen", name)
    page.press("Escape")
    expect("Escape closes the source", page.texts("dialog"), [])
    expect_legible(((390, "light"), (1100, "dark")))


def many_cores():
    visit("app")
    cycles = value("SELECT cycles FROM runs")
    ticks = page.run("""{
        const chart = document.querySelector(".timeline svg").getBoundingClientRect();
        [...document.querySelector(".axis").children].map((tick) =>
            [tick.textContent, (tick.getBoundingClientRect().left - chart.left) / chart.width]);
    }""")
    expect("the time axis's labels stand at their cycles",
           [(label, round(share * cycles / 5000) * 5) for label, share in ticks],
           [("0", 0), ("200K", 200), ("400K", 400), ("600K", 600)])
    page.focus(".timeline .chart")
    page.press("ArrowRight")
    instructions = value("SELECT value FROM intervals WHERE (interval, unit, name) = (1, 'core0', 'instructions')")
    expect_in(".readout", "core0, cycles 100,000 to 200,000")
    expect_in(".readout", f"instructions: {instructions:,}")
    page.press("Tab", "End")
    expect_in(".readout", f"core1, cycles 600,000 to {cycles:,}")
    page.tap('[aria-label^="Timeline of l2.1"]', 450_000 / cycles)
    expect_in(".readout", "l2.1, cycles 400,000 to 500,000")
    page.focus('[aria-label^="Timeline of gpu"]')
    expect_in(".readout", f"Busy GPU cycles: {total('gpu_cycles'):,}")

    page.tap("#units .stacked summary")
    slots = value("SELECT slots FROM topdown WHERE (scope, subject, category) = ('core', 'core0', 'back_end.dram')")
    expect_in("#units .stacked", f"waits for DRAM: {slots:,} (")
    expect("top-down", sorted(page.each("#breakdown tbody tr", "[node.cells[3].innerText, node.cells[2].innerText]")),
           [[category, f"{slots:,}"] for category, slots in
            database.execute("SELECT category, slots FROM topdown WHERE scope = 'run' ORDER BY 1")])
    expect_in("#units tr", "false_sharing")
    expect_in("#reads tr", "physics_instructions 3 ")
    expect_in("#reads tr", "35,000 0x88b8")
    expect_in("#counters tr", "l2i::L2Writeback 0")
    expect_in("#sharing td.name", "0x403000")
    expect("code without lines is listed by cost", page.texts("#functions td.text")[:2], ["0x403000", "0x402000"])

    page.focus("#run summary")
    page.press("Enter")
    expect("statistics without a meaning",
           page.each("#run tbody tr", "node.cells[2].textContent ? '' : node.cells[0].textContent").count(""),
           value("SELECT count(*) FROM totals"))
    listed = subprocess.check_output([os.environ["PMUSIM"], "list", "stats", "cycles_other_modul?"], text=True)
    expect_in("#run tr", listed.split("cycles_other_module")[1].split("[")[0].strip())
    page.press("Tab", *"btb_m")
    expect("a search of the statistics", page.texts("#run td.word"), ["btb_misses"])
    expect_legible()


def own_code():
    visit("orders")
    source = (SOURCE / "tests/programs/orders.cc").read_text().splitlines()
    allocation, slow = (1 + at for at, text in enumerate(source) if "// the " in text)
    first = "section:first-of-type .finding:first-of-type"
    expect_in(first, f"orders.cc:{slow} in total(")
    expect_in(first, "waits for the L2")
    expect_in(first, f"what orders.cc:{allocation} in load(")
    expect("it and its cause are on a phone's first screen",
           page.each(f"{first} .stacked", "node.getBoundingClientRect().bottom < innerHeight"), [True])
    expect_in("#allocations h3", "2,000 blocks, 160,000 bytes")
    expect_in("#allocations td", "byte 16, _M_left of _Rb_tree_node")
    capacity = value("SELECT sum(value) FROM profile WHERE name = 'l1d_capacity_misses'")
    expect_in("#kinds tr", f"{capacity:,}")

    cycles = value("SELECT value FROM inclusive WHERE function = 'main' AND name = 'cycles'")
    widths = "node.textContent === 'main' ? node.getBoundingClientRect().width / node.parentNode.clientWidth : 0"
    expect("a frame's width is its share", abs(max(page.each(".flame > div", widths)) - cycles / total("cycles")) < 0.005, True)
    page.tap(".flame > .own")
    expect_in("#flame .readout", f"main orders {cycles:,} cycles")
    expect("a tap zooms", round(max(page.each(".flame > div", widths)), 2), 1)
    page.press("ArrowDown")
    expect_in("#flame .readout", "total(")
    page.press("ArrowRight", "Enter")
    expect_in("#flame .readout", "load(")
    expect("Enter zooms", [name[:5] for name in page.texts(".flame > .own")], ["main", "load("])
    page.press("Escape")
    expect_in("#flame .readout", f"The whole run {total('cycles'):,} cycles")

    choose("Rank functions by", "l1i_m")
    expect("a listing has the statistic that ranks it", set(page.texts("#functions .listing th")), {"l1i_misses"})
    page.tap(f"{first} a")
    text, count = database.execute("SELECT text, value FROM instruction_profile WHERE function GLOB 'total*'"
                                   " AND name = 'cycles' ORDER BY value DESC").fetchone()
    expect_in("#instructions tr", f"{text} {count:,}")
    expect_in("#instructions .source", f"orders.cc:{slow} for (auto at")
    expect_legible()


def other_runs():
    visit("whatif")
    saved, sentence, ideal = database.execute("SELECT saved, sentence, ideal FROM whatif WHERE rank = 1").fetchone()
    share = 100 * saved / value("SELECT cycles FROM runs WHERE run = 1")
    expect_in("#whatif .finding:first-of-type", f"{share:.1f}% {sentence}, that would save {saved:,} cycles. --ideal {shlex.quote(ideal)}")

    visit("frame")
    expect_in("#gpu h3", "The limit: Windower")
    page.focus("#gpu tr:last-child summary")
    page.press("Enter")
    expect_in("#gpu", f"Stalled: {total('gpu_wz_stalled'):,} (")
    expect_in("#ibs", "Loads that missed the L1D")

    visit("functional")
    for text in ("This run has no intervals", "There are no cycles", "Finding contended lines takes a timed run"):
        expect_in("section", text)
    expect("a run that is no point has no sweep", page.texts("#sweep"), [])

    visit("layouts")
    low, high = database.execute("SELECT low, high FROM estimates WHERE name = 'cycles'").fetchone()
    expect_in("#estimates tr", f"cycles {total('cycles'):,} {low:,} {high:,}")
    expect_in("#estimates", "the mean of 2 layouts")
    page.focus("#estimates .chart")
    expect_in("#estimates .readout", "Layout 0: {:,}".format(value("SELECT value FROM layouts WHERE (layout, name) = (0, 'cycles')")))
    expect_in("#lines .finding:first-of-type", "of its waits for data are for what orders.cc:")  # though the code moved

    visit("old")
    expect_in("#breakdown tr", f"{total('cycles_dram'):,}")
    expect_legible(((390, "light"),))


def sweeps():
    visit("sweep")
    expect_in("#sweep", "8 points.")
    choose("statistic", "l1d_misse")
    choose("l2.ways", "8")
    expect_in("#sweep h3", "<img src=x>.trace l1d_misses against l1d.size")
    expect("the axes", page.texts(".plot text"), ["0", "100", "200", "300", "400", "8K", "16K"])
    levels = page.each(".plot line", "node.y1.baseVal.value")
    expect("the dots' heights", [round(400 * (levels[0] - y) / (levels[0] - levels[-1]))
                                 for y in page.each(".plot circle", "node.cy.baseVal.value")], [384, 192, 384, 192])
    expect("lines that coincide both show", page.each(".plot circle", "node.r.baseVal.value"), [5, 5, 3, 3])
    page.tap(".plot circle:last-of-type")
    expect_in("#sweep .readout", "l1d.size=16K l1d.ways=2: 192")
    page.press("ArrowLeft")
    expect_in("#sweep .readout", "l1d.size=8K l1d.ways=2: 384")
    choose("across", "l2")
    choose("apart", "l1d.s")
    expect("other axes", page.texts(".plot text")[-2:] + page.texts("#sweep .legend span"),
           ["8", "16", "l1d.size=8K", "l1d.size=16K"])

    visit("close")
    expect("colours of ten lines", len(set(page.each(".plot g", "getComputedStyle(node).color"))), 10)
    expect_legible()
    expect("IPCs that differ are shown to differ", len(set(page.texts("#sweep td[data-heading=ipc]"))), 20)
    labels = page.texts(".plot text")
    expect("and so do the axis's labels", len(set(labels)), len(labels))


with Browser() as page:
    for check in (names_stay_text, many_cores, own_code, other_runs, sweeps):
        check()
