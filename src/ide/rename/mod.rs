//! Renaming a symbol.

mod spelling;

pub use spelling::spelling_of_name;
