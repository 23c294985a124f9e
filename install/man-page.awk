# Turns a command's --help into a man page. write-man-pages.sh sets `page`, `topic` and the
# environment.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

function heading(name) {
    if (section != name)
        print ".SH " name
    section = name
}

function example(meaning, command) {
    print ".PP\n" meaning "\n.IP\n.EX\n" roff(command) "\n.EE\n.nh"
}

NR == 1 { usage = substr($0, length("Usage: ") + 1); next }

!section && $0 != "Options:" { purpose = purpose (purpose && $0 ? " " : "") $0; next }

$0 == "Options:" {
    print ".TH " toupper(page) " 1 \"\" \"" ENVIRON["VERSION"] "\" \"User Commands\"\n.nh\n.ad l"
    heading("NAME")
    print page " \\- " tolower(substr(purpose, 1, 1)) substr(purpose, 2, length(purpose) - 2)
    heading("SYNOPSIS")
    print ".B " roff(usage)
    heading("OPTIONS")
    next
}

# One space comes before an option's value, and more before the meaning of a flag.
match($0, /^  (-[a-z], )?--[a-z-]+ /) {
    name = substr($0, 3, RLENGTH - 3)
    meaning = substr($0, RLENGTH + 1)
    value = substr(meaning, 1, index(meaning, " ") - 1)
    sub(/^[^ ]* +/, "", meaning)
    print ".TP\n\\fB" roff(name) "\\fR" (value ? " \\fI" roff(value) "\\fR" : "")
    print roff(meaning) "."
    next
}

/^Other commands/ { heading("COMMANDS"); next }
/^  pmusim / { print ".TP\n.B " roff(substr($0, 3)); next }
/^      / { print roff(substr($0, 7)) "."; next }
sub(/^Exit status: /, "") { heading("EXIT STATUS") }
/^$/ { paragraph = 1; next }

{
    if (paragraph && section == "OPTIONS")
        print ".PP"
    paragraph = 0
    print roff($0)
}

END {
    if (page == "pmusim") {
        heading("EXAMPLES")
        example("Replay a sample trace, and add the run to pmusim.db:",
                "pmusim --trace " ENVIRON["DATADIR"] "/traces/app.trace")
        example("Simulate a program with a smaller L2:", "pmusim run --set l2.size=1M -- ls /")
        example("See where the last run's cycles went:", "pmusim report")
    }
    heading("FILES")
    print ".TP\n\\fI" roff(ENVIRON["DOCDIR"] "/docs/" topic ".md") "\\fR\nThis command in full."
    print ".TP\n\\fI" roff(ENVIRON["DOCDIR"]) "/README.md\\fR\nThe start of the manual."
    print ".TP\n\\fI" roff(ENVIRON["DATADIR"]) "\\fR"
    print "Sample traces, and copies of the built-in presets to start a machine file from."
    heading("SEE ALSO")
    count = split(ENVIRON["COMMANDS"], commands)
    for (i = 0; i <= count; i++) {
        other = i ? "pmusim-" commands[i] : "pmusim"
        if (other != page)
            print ".BR " roff(other) " (1),"
    }
    print ".BR sqlite3 (1)"
}
