// Nearly all of its time is spent in the standard library, on behalf of one line.
use std::collections::HashMap;

fn costly(entries: &HashMap<u32, u64>) -> u64 {
    let mut sum = 0;
    for i in 0..20000 {
        sum += entries[&(i * 7919 % 1000)]; // the slow line
    }
    sum
}

fn main() {
    let entries: HashMap<u32, u64> = (0..1000).map(|key| (key, 1)).collect();
    assert_eq!(costly(&entries), 20000);
}
