//! The reference page agrees with the code.

use nimlangserver::config::Settings;

#[test]
fn the_table_of_settings_has_every_setting_and_its_default() {
    let page = include_str!("../../docs/configuration.md");
    let section = page.split("\n## ").find(|section| section.starts_with("Settings")).unwrap();
    let rows = section.lines().filter(|line| line.starts_with("| `"));
    let documented: Vec<Vec<_>> =
        rows.map(|row| row.split('`').skip(1).step_by(2).take(2).collect()).collect();
    let actual: Vec<_> =
        Settings::default().entries().map(|(name, it)| [name.to_owned(), it.to_string()]).collect();
    assert_eq!(documented, actual);
}
