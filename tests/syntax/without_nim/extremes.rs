//! Input that no one would write: random tokens, and nesting built to be costly.

use nimlangserver::syntax::{MAX_NESTING, NodeKind};
use proptest::prelude::*;
use proptest::sample::select;

use crate::corpus::FRAGMENTS;
use crate::invariants;

proptest! {
    #[test]
    fn any_soup_of_tokens_gives_a_tree(soup in prop::collection::vec(select(FRAGMENTS), 0..80)) {
        invariants::check(&soup.concat());
    }
}

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn nesting_past_the_limit_costs_only_its_declaration() {
    on_small_stack(|| {
        let openers = [
            "(",
            "[",
            "{",
            "f(",
            "f(a = ",
            "not ",
            "@ ",
            "@[",
            "a b ",
            "a ^ ",
            "a & ",
            "a.",
            "ref ",
            "if ",
            "if a: ",
            "(if a: ",
            "proc() = ",
            "proc(a: ",
            "f do: ",
            "f(g do: ",
            "a {.",
            "(let ",
            "(let a = ",
            "tuple[a: ",
            "cast[",
            "(for (",
            "(; type A = object of ",
            "try: ",
        ];
        for opener in openers {
            let text = format!("let a = {}x\nproc after = discard", opener.repeat(10_000));
            let tree = invariants::check(&text);
            assert!(!tree.errors().is_empty(), "{opener}");
            assert_eq!(
                tree.root().children().last().unwrap().kind(),
                NodeKind::Routine,
                "{opener}"
            );
        }
    });
}

#[test]
fn nesting_below_the_limit_is_no_error() {
    on_small_stack(|| {
        let depth = MAX_NESTING - 10;
        let blocks: String = (0..depth).map(|level| format!("{:level$}if a:\n", "")).collect();
        let blocks = format!("{blocks}{:depth$}discard", "");
        let parens = format!("let a = {}1{}", "(".repeat(depth), ")".repeat(depth));
        for text in [blocks, parens, format!("echo 1{}", " + 1".repeat(depth))] {
            assert_eq!(invariants::check(&text).errors(), []);
        }
    });
}
