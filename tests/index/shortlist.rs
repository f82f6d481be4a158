//! How far arguments and declared types narrow a name down. `!` marks a complete list.

use expect_test::{Expect, expect};

use crate::fixture::Fixture;

#[track_caller]
fn check(text: &str, expected: Expect) {
    let fixture = Fixture::new(text);
    let (resolver, file) = (fixture.resolver(), &fixture.file);
    let lines = fixture.cursors.iter().map(|&cursor| {
        let occurrence = file.occurrence_at(cursor).expect("a name at the cursor");
        let shortlist = resolver.shortlist(file, occurrence);
        let lines = shortlist
            .declarations
            .iter()
            .map(|it| it.source().text().line_of(it.name_range().start()) + 1);
        let mark = if shortlist.is_complete { "!" } else { "" };
        format!("{} {:?}{mark}\n", file.spelling(occurrence), lines.collect::<Vec<_>>())
    });
    expected.assert_eq(&lines.collect::<String>());
}

#[test]
fn overloads_are_told_apart_by_types_labels_and_bases() {
    check(
        "
type Shape = ref object of RootObj
type Disc = ref object of Shape
type Grams = distinct int
proc weigh(it: Shape): Grams = discard
proc weigh(it: Grams, exactly = true): int = 1
proc weigh(it: string): int = 2
proc use(disc: Disc, pair: (Shape, int)) =
  discard disc.$0weigh.$0weigh + $0weigh(\"a\") + $0weigh(default(Grams), exactly = false)
  discard $0weigh(pair[0])
",
        expect![[r#"
            weigh [4]!
            weigh [5]!
            weigh [6]!
            weigh [5]!
            weigh [6, 5, 4]!
        "#]],
    );
}

#[test]
fn a_converter_a_type_class_or_a_macro_keeps_the_list_open() {
    check(
        "
type Cup = object
type Mug = object
type Either = Cup | Mug
converter toMug(cup: Cup): Mug = discard
proc fill(mug: Mug) = discard
proc fill(count: int) = discard
proc rinse(it: Either, other: $0Either) = discard
proc rinse(count: int, other: int) = discard
macro dsl(body: untyped) = discard
proc use(cup: Cup) =
  cup.$0fill
  cup.$0rinse(cup)
  dsl: $0fill(1)
",
        expect![[r#"
            Either [3]
            fill [5]!
            rinse [7]!
            fill [6]
        "#]],
    );
}

#[test]
fn a_type_with_a_declaration_for_each_platform_has_the_fields_of_both() {
    check(
        "
when defined(windows):
  type Pipe = object
    handle9: pointer
else:
  type Pipe = object
    handle9: int
type Door = object
  handle9: int
proc `handle9=`(count: int, value: int) = discard
proc use(pipe: Pipe, raw: pointer) =
  discard (pipe.$0handle9, cast[ptr Door](raw).$0handle9)
  1.$0handle9 = 2
",
        expect![[r#"
            handle9 [3, 6]!
            handle9 [8]!
            handle9 [9]!
        "#]],
    );
}

#[test]
fn a_routine_that_fits_only_if_its_pragma_changes_it_comes_last() {
    check(
        "
{.pragma: shared.}
proc decant(text: string): int {.shared.} = 1
proc decant(text: string, number: var int): int {.shared.} = 2
proc use[T](it: T, number: var int) =
  discard $0decant(\"1\") + \"1\".$0decant + $0decant(\"1\", number)
",
        expect![[r#"
            decant [2, 3]!
            decant [2, 3]!
            decant [3, 2]!
        "#]],
    );
}

#[test]
fn the_librarys_own_pragmas_change_no_parameters() {
    check(
        "
import std/strutils
proc parseInt(base, width: int): int = 1
proc use() = discard $0parseInt(2, 3)
",
        expect![[r#"
            parseInt [2]!
        "#]],
    );
}

#[test]
fn an_iterator_gives_no_value() {
    check(
        "
iterator parts(text: string): char = discard
func parts(text: string): seq[char] = discard
let all = $0parts(\"a\")
assert \"a\".$0parts == all
for it in $0parts(\"a\"): discard
",
        expect![[r#"
            parts [2]!
            parts [2]!
            parts [2, 1]!
        "#]],
    );
}

#[test]
fn a_field_of_each_when_branch_stays_on_the_list() {
    check(
        "
type Reader = object
  when sizeof(int) == 4:
    bits: uint32
  else:
    bits: uint64
proc use(reader: Reader) =
  discard reader.$0bits + Reader($0bits: 1).$0bits
",
        expect![[r#"
            bits [3, 5]!
            bits [3, 5]!
            bits [3, 5]!
        "#]],
    );
}

#[test]
fn the_value_of_a_named_argument_tells_overloads_apart() {
    check(
        "
type Span = object
proc cut(text: string, by: Span) = discard
proc cut(text: string, by: int) = discard
proc use(span: Span, pair: (Span, int)) =
  $0cut(by = 2, text = \"a\")
  \"a\".$0cut(by = span)
  $0cut(\"a\", by = pair[0])
",
        expect![[r#"
            cut [3]!
            cut [2]!
            cut [3, 2]!
        "#]],
    );
}

#[test]
fn a_template_comes_last_in_its_own_body() {
    check(
        "
proc pour(amounts: Slice[int]) = discard
template pour(amount: int) = $0pour(amount .. amount)
",
        expect![[r#"
            pour [1, 2]!
        "#]],
    );
}

#[test]
fn a_type_is_no_argument_for_a_value() {
    check(
        "
type Cup = object
  label9: string
proc label9(kind: typedesc): string = discard
proc label9(cup: Cup): string = discard
proc label9(kind: type int): string = discard
proc use[T; N](it: T, kind: typedesc, sized: array[N, int]) =
  discard $0label9(T) & $0label9(kind) & $0label9(typeof(it)) & T.$0label9
  discard $0label9(N) & $0label9(it)
  var copy: typeof(T.$0label9)
proc preset[C: static Cup](cup = C): string = $0label9(C)
",
        expect![[r#"
            label9 [5, 3]!
            label9 [5, 3]!
            label9 [5, 3]!
            label9 [5, 3]
            label9 [5, 4, 3]!
            label9 [5, 4, 3]!
            label9 [2, 5, 3]
            label9 [5, 4, 3]!
        "#]],
    );
}
