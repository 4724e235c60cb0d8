//! Rebuilds the crate when a built-in is added or changed, which `include_dir!` can't ask for itself.

fn main() {
    println!("cargo::rerun-if-changed=roles");
    println!("cargo::rerun-if-changed=workflows");
}
