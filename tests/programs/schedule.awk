# Reads `pmusim trace dump` and prints, for regions one, two and three, how many threads can enter
# each without being ordered after every exit from the one before. It goes by signals and waits
# alone, so 0 means that no timing could break the order. Then it prints the count of entries.
$1 == "thread" { thread = $2; threads = thread + 1 }
$1 ~ /^(signal|wait|region|endregion)$/ { line[thread, length_of[thread]++] = $0 }

# Runs a thread until it must wait. exits[t, phase, u] is set once t is ordered after u's exit.
function advance(t,    word, key, part, phase, u, moved) {
    for (; at[t] + 0 < length_of[t]; at[t]++) {
        split(line[t, at[t] + 0], word, " ")
        if (word[1] == "wait") {
            if (!((word[2], word[3]) in known_at))
                break
            known[t] = merge(known[t], known_at[word[2], word[3]])
        } else if (word[1] == "signal") {
            known_at[t, ++signals[t]] = known[t]
        } else if (word[1] == "endregion") {
            known[t] = merge(known[t], word[2] ":" t)
            left[word[2]] = merge(left[word[2]], word[2] ":" t)
        } else if (word[2] in before) {
            entered[word[2], t] = known[t]
        }
        moved = 1
    }
    return moved
}

function merge(set, other,    item, count, i) {
    count = split(other, item, " ")
    for (i = 1; i <= count; i++)
        if (!index(set " ", " " item[i] " "))
            set = set " " item[i]
    return set
}

END {
    before["two"] = "one"
    before["three"] = "two"
    do {
        progress = 0
        for (t = 0; t < threads; t++)
            progress += advance(t)
    } while (progress)
    for (t = 0; t < threads; t++)
        if (at[t] + 0 < length_of[t]) {
            print "deadlock"
            exit
        }
    for (key in entered) {
        split(key, part, SUBSEP)
        early += merge(entered[key], left[before[part[1]]]) != entered[key]
        entries++
    }
    print early + 0, entries + 0
}
