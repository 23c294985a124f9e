"""Writes a seeded trace, and prints what plain models of the example policies count on it."""
import random

SETS, WAYS = 8, 4
rng = random.Random(1)
loads, branches = [], []
for step in range(6000):
    kind = rng.choice([0, 0, 0, 1, 2])  # a few hot lines, a scan, and a loop that is too large
    line = [int(rng.expovariate(0.08)), 1000 + step, 500 + step // 5 % 48][kind]
    loads += [(0x4000 + 4 * kind, line)] * rng.choice([1, 1, 1, 1, 1, 3] if kind != 1 else [1])
    site = step % 7
    branches.append((0x5000 + 36 * site, [step % 3 == 0, True, False, rng.random() < 0.8][site % 4]))

with open("model.trace", "w") as trace:
    trace.writelines(f"load {line * 64} pc={pc}\n" for pc, line in loads)
    trace.writelines(f"branch pc={pc} {'target=20480 taken' if taken else 'not-taken'}\n"
                     for pc, taken in branches)


def misses(insert, on_hit=lambda entry: None, on_eviction=lambda entry: None):
    sets, count = [[] for _ in range(SETS)], 0
    for pc, line in loads:
        ways = sets[line % SETS]
        found = [entry for entry in ways if entry["line"] == line]
        if found:
            found[0].update(guess=0, reused=True)
            on_hit(found[0])
            continue
        count += 1
        place = len(ways)
        if place == WAYS:
            while all(entry["guess"] < 3 for entry in ways):
                for entry in ways:
                    entry["guess"] += 1
            place = [entry["guess"] for entry in ways].index(3)
            on_eviction(ways[place])
        ways[place:place + 1] = [dict(line=line, pc=pc, reused=False, guess=insert(pc, line % SETS))]
    return count


def drrip():
    selector, bimodal = 511, 0

    def insert(_, number):  # with 2 leaders, sets 0 and 5 are static, and 3 and 6 bimodal
        nonlocal selector, bimodal
        selector = min(1023, max(0, selector + (number in (0, 5)) - (number in (3, 6))))
        if number in (0, 5) or (number not in (3, 6) and selector < 512):
            return 2
        bimodal += 1
        return 3 if bimodal % 32 else 2
    return misses(insert)


def ship():
    counters = {pc: 1 for pc, _ in loads}

    def move(entry, change):
        counters[entry["pc"]] = min(7, max(0, counters[entry["pc"]] + change))
    return misses(lambda pc, _: 2 if counters[pc] else 3, lambda entry: move(entry, 1),
                  lambda entry: move(entry, 0 if entry["reused"] else -1))


def gshare(length):
    counters, history, wrong = [0] * 2**14, 0, 0
    for pc, taken in branches:
        index = (pc ^ pc >> 14 ^ history << 14 - length) % 2**14
        wrong += (counters[index] > 1) != taken
        counters[index] = min(3, max(0, counters[index] + (1 if taken else -1)))
        history = (2 * history + taken) % 2**length
    return wrong


print(misses(lambda pc, number: 2), drrip(), ship(), gshare(14), gshare(6))
