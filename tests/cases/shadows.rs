extern "C" {
    fn sink(value: u32) -> u32;
}
#[no_mangle]
pub unsafe fn shade(a: *const u32, k: u32) -> u32 {
    let x = k + 1;
    sink(x);
    let x = x + *a;
    sink(k);
    sink(k) + 1
}
