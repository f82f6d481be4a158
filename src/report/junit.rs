//! JUnit's XML, as Jenkins, GitLab and GitHub's reporting actions read it.

use std::io;
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Span, repository_path};
use crate::vfs::FileRange;

pub struct Case<'a> {
    pub name: String,
    pub place: Option<&'a FileRange>,
    pub time: Duration,
    pub verdict: Verdict,
    pub output: String,
}

pub enum Verdict {
    Passed,
    Failed(String),
    Errored(String),
    Skipped,
}

type Xml = Writer<Vec<u8>>;

pub fn document(suites: &[(&str, Vec<Case>)]) -> io::Result<String> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all: Vec<_> = suites.iter().flat_map(|(_, cases)| cases).collect();
    element(&mut xml, "testsuites", totals(env!("CARGO_PKG_NAME"), &all)).write_inner_content(
        |xml| {
            for (name, cases) in suites {
                element(xml, "testsuite", totals(name, &cases.iter().collect::<Vec<_>>()))
                    .write_inner_content(|xml| {
                        cases.iter().try_for_each(|it| case(xml, name, it))
                    })?;
            }
            Ok(())
        },
    )?;
    Ok(String::from_utf8_lossy_owned(xml.into_inner()) + "\n")
}

fn totals(name: &str, cases: &[&Case]) -> Vec<(&'static str, String)> {
    let count = |is_it: fn(&Verdict) -> bool| {
        cases.iter().filter(|case| is_it(&case.verdict)).count().to_string()
    };
    vec![
        ("name", name.to_owned()),
        ("tests", cases.len().to_string()),
        ("failures", count(|it| matches!(it, Verdict::Failed(_)))),
        ("errors", count(|it| matches!(it, Verdict::Errored(_)))),
        ("skipped", count(|it| matches!(it, Verdict::Skipped))),
        ("time", seconds(cases.iter().map(|case| case.time).sum())),
    ]
}

fn case(xml: &mut Xml, suite: &str, case: &Case) -> io::Result<()> {
    let mut attributes = vec![
        ("classname", suite.to_owned()),
        ("name", case.name.clone()),
        ("time", seconds(case.time)),
    ];
    if let Some(place) = case.place {
        attributes.push(("file", repository_path(place.source.path())));
        attributes.push(("line", Span::of(place).line.to_string()));
    }
    let text = |xml: &mut Xml, name, attributes, text: &str| {
        element(xml, name, attributes).write_text_content(BytesText::new(&legal(text))).map(drop)
    };
    let headline = |text: &str| vec![("message", text.lines().next().unwrap_or_default().into())];
    let content = |xml: &mut Xml| {
        match &case.verdict {
            Verdict::Passed => {}
            Verdict::Failed(why) => text(xml, "failure", headline(why), why)?,
            Verdict::Errored(why) => text(xml, "error", headline(why), why)?,
            Verdict::Skipped => xml.create_element("skipped").write_empty().map(drop)?,
        }
        if case.output.is_empty() {
            Ok(())
        } else {
            text(xml, "system-out", Vec::new(), &case.output)
        }
    };
    element(xml, "testcase", attributes).write_inner_content(content).map(drop)
}

fn element<'a>(
    xml: &'a mut Xml,
    name: &'static str,
    attributes: Vec<(&str, String)>,
) -> quick_xml::ElementWriter<'a, Vec<u8>> {
    let add = |element: quick_xml::ElementWriter<'a, _>, (key, value): (&str, String)| {
        element.with_attribute((key, legal(&value).as_str()))
    };
    attributes.into_iter().fold(xml.create_element(name), add)
}

/// Without colours, and without the characters that XML cannot hold even when escaped.
fn legal(text: &str) -> String {
    let is_illegal = |it: char| {
        it < ' ' && !matches!(it, '\t' | '\n' | '\r') || matches!(it, '\u{fffe}' | '\u{ffff}')
    };
    anstream::adapter::strip_str(text).to_string().replace(is_illegal, "")
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}
