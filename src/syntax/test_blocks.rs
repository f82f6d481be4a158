//! The calls that make up a test program, in `unittest` and the libraries that follow it.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestBlock {
    Suite,
    Test,
}

impl TestBlock {
    pub fn opened_by(callee: &str) -> Option<TestBlock> {
        match callee {
            "suite" | "procSuite" => Some(TestBlock::Suite),
            "test" | "asyncTest" | "dualTest" | "runtimeTest" | "staticTest" => {
                Some(TestBlock::Test)
            }
            _ => None,
        }
    }
}
