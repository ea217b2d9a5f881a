//! Changes that are refused for their size, and huge files that are not.

use crate::harness::Sandbox;
use crate::samples::*;

#[test]
fn a_change_past_the_limit_is_refused_with_the_ways_out() {
    let sandbox = hooked(&[]);
    sandbox.stage("data.csv", "1,2,3\n".repeat(500_000));
    sandbox.stage("small.rs", lines("small", 100));
    sandbox.stage("z.bin", "\0".repeat(4_000_000));
    sandbox
        .commit(&[])
        .exits(1)
        .says("3.0 MB  data.csv")
        .says("KB  small.rs")
        .omits("z.bin")
        .says("`exclude`")
        .says("PI_REVIEW_MAX_BYTES");
    sandbox
        .pi_review(&["--dry-run"])
        .exits(0)
        .says("this would fail: the change is too large");
    sandbox
        .pi_review(&["--exclude", "*.csv", "--max-bytes", "1000"])
        .exits(1)
        .says("small.rs");
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn a_huge_binary_is_never_read_into_memory() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("disk.img"))
        .unwrap()
        .set_len(300 << 20)
        .unwrap();
    sandbox.git(&["-c", "core.compression=1", "add", "disk.img"]);
    sandbox
        .run("sh", &["-c", "ulimit -d 100000 && exec pi-review"])
        .exits(0)
        .says("disk.img (binary)");
}

#[test]
fn a_huge_file_can_be_renamed() {
    let sandbox = approving();
    sandbox.base("data.csv", "1,2,3\n".repeat(6_000_000));
    sandbox.git(&["mv", "data.csv", "moved.csv"]);
    sandbox.pi_review(&[]).exits(0);
    has(
        sandbox.last_request().prompt(),
        "=== moved.csv (renamed from data.csv)\n===",
    );
}

#[test]
fn the_limit_is_on_the_diff_and_not_on_the_file() {
    let sandbox = approving();
    let text = lines("a", 2000);
    sandbox.base("a.rs", &text);
    sandbox.stage("a.rs", text.lines().rev().collect::<Vec<_>>().join("\n"));
    sandbox
        .pi_review(&["--max-bytes", "5000"])
        .exits(1)
        .says("too large to review");
    sandbox.stage(
        "a.rs",
        text.replace("a_1 ", "b_1 ").replace("a_2000 ", "b_2000 "),
    );
    sandbox.pi_review(&["--max-bytes", "5000"]).exits(0);
}
