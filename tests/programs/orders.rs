// One line waits for memory that another allocated, through the standard library.
use std::hint::black_box;

#[derive(Clone)]
#[repr(C)]
struct Order {
    note: [u8; 112],
    price: u64,
    count: u64,
}

#[inline(never)]
fn load() -> Vec<Order> {
    let mut orders = Vec::new();
    for price in 0..2000 {
        orders.push(Order { note: [0; 112], price, count: 1 }); // the allocation
    }
    orders
}

#[inline(never)]
fn total(orders: &[Order]) -> u64 {
    (0..40_000).map(|i| orders[i * 7919 % 2000].price).sum() // the slow line
}

fn main() {
    black_box(total(&black_box(load())));
}
