//! Each form of syntax and the tree that it gives, sound or broken.

use expect_test::{Expect, expect};

use crate::invariants;

#[track_caller]
fn check(text: &str, expected: Expect) {
    let tree = invariants::check(text);
    let statements = tree.root().children().map(|node| format!("{node:?}\n"));
    let errors =
        tree.errors().iter().map(|error| format!("{:?}: {}\n", &text[error.range], error.message));
    expected.assert_eq(&statements.chain(errors).collect::<String>());
}

#[test]
fn operators() {
    check(
        "a + b * c ^ d ^ e\nx = not a and b notIn c\nx += a ∪ b ∩ c\n@[1].len\nf -1, a - 1\nx => y or z\n0..<n",
        expect![[r#"
            (Infix a + (Infix b * (Infix c ^ (Infix d ^ e))))
            (Assign x (Infix (Prefix not a) and (Infix b notIn c)))
            (Infix x += (Infix a ∪ (Infix b ∩ c)))
            (Dot (Prefix @ (Array 1)) len)
            (Command f (Prefix - 1) (Infix a - 1))
            (Infix x => (Infix y or z))
            (Infix 0 ..< n)
        "#]],
    );
}

#[test]
fn literals() {
    check(
        r##"f 0xFF'u8, 1_0.5e-3f32, 1'big, '\'', '\x41', "a\"b", r"a""b\", re"\d", """x"""", `a b`, `'big`, nil #[ #[ ]# ]#"##,
        expect![[r#"
            (Command f 0xFF'u8 1_0.5e-3f32 1'big '\'' '\x41' "a\"b" r"a""b\" (StringCall re "\d") """x"""" `a b` `'big` nil)
        "#]],
    );
}

#[test]
fn calls() {
    check(
        "a.f[:T](b, c = 1)\nlet x = f g y\nA(x: 1)\nf (1, 2), {:}, {1: 2}, ()\nx\n  .type\n  .b{1}\ncast[ptr T](p)\n(let a = 1; a)",
        expect![[r#"
            (Call (Index (Dot a f) T) b (EqualsPair c 1))
            (LetSection (Definition (Binding x) (Value (Command f (Command g y)))))
            (Call A (ColonPair x 1))
            (Command f (Tuple 1 2) (Curly) (Curly (ColonPair 1 2)) (Tuple))
            (CurlyIndex (Dot (Dot x type) b) 1)
            (Cast (Type (Modifier T)) p)
            (Paren (LetSection (Definition (Binding a) (Value 1))) a)
        "#]],
    );
}

#[test]
fn blocks_as_arguments() {
    check(
        "suite \"s\":\n  a\nelse:\n  b\nsort(x) do (a, b: T) -> int:\n  0\ndo:\n  1\nf(proc() =\n  a, 2)\n{.cast(gcsafe).}: a",
        expect![[r#"
            (BlockCall (Command suite "s") (Block a) (Else (Block b)))
            (BlockCall (Call sort x) (Do (Params (Definition (Binding a) (Binding b) (Type T))) (Type int) (Block 0)) (Block 1))
            (Call f (Lambda (Params) (Block a)) 2)
            (PragmaBlock (Pragma (Cast gcsafe)) (Block a))
        "#]],
    );
}

#[test]
fn control_flow() {
    check(
        "for i, (a, b) in x: discard\ncase a\nof 1, 2: b\nelse: c\ntry: a\nexcept E as e: raise\nfinally: b\nlet x = if a: 1\n        else: 2\nblock out1: break out1",
        expect![[r#"
            (For (Binding i) (Unpack (Binding a) (Binding b)) (Value x) (Block (Discard)))
            (Case a (Of 1 2 (Block b)) (Else (Block c)))
            (Try (Block a) (Except (Infix E as e) (Block (Raise))) (Finally (Block b)))
            (LetSection (Definition (Binding x) (Value (If (Branch a (Block 1)) (Else (Block 2))))))
            (BlockStatement (Binding out1) (Block (Break out1)))
        "#]],
    );
}

#[test]
fn declarations() {
    check(
        "proc `+`*[T: A](a, b: var T; c = 1): T {.inline.} =\n  ## Only a comment.\nvar a*, b {.x.}: proc(): int\nlet (c, (d, _)) = e\ntemplate t{a * 2}(a: int) = a",
        expect![[r#"
            (Routine (Binding `+` *) (GenericParams (Definition (Binding T) (Type A))) (Params (Definition (Binding a) (Binding b) (Type (Modifier T))) (Definition (Binding c) (Value 1))) (Type T) (Pragma inline) (Block))
            (VarSection (Definition (Binding a *) (Binding b (Pragma x)) (Type (RoutineType (Params) (Type int)))))
            (LetSection (Definition (Unpack (Binding c) (Unpack (Binding d) (Binding _))) (Value e)))
            (Routine (Binding t) (Pattern (Infix a * 2)) (Params (Definition (Binding a) (Type int))) (Block a))
        "#]],
    );
}

#[test]
fn types() {
    check(
        "type
  A*[T] {.final.} = ref object of B
    case k*: K
    of x: nil
    else:
      when c: y: int
  E = enum a, b = 2
    c
  T = tuple
    a: int
  C = concept x, var y
    x is T
  D = distinct ref A not nil",
        expect![[r#"
            (TypeSection (TypeDef (Binding A *) (GenericParams (Definition (Binding T))) (Pragma final) (Value (Modifier (Object (Type B) (Block (Case (Definition (Binding k *) (Type K)) (Of x (Block nil)) (Else (Block (When (Branch c (Block (Definition (Binding y) (Type int))))))))))))) (TypeDef (Binding E) (Value (Enum (Definition (Binding a)) (Definition (Binding b) (Value 2)) (Definition (Binding c))))) (TypeDef (Binding T) (Value (TupleType (Definition (Binding a) (Type int))))) (TypeDef (Binding C) (Value (Concept (Binding x) (Binding y) (Block (Infix x is T))))) (TypeDef (Binding D) (Value (Infix (Modifier (Modifier A)) not nil))))
        "#]],
    );
}

#[test]
fn rare_layouts_that_nim_accepts() {
    for text in [
        "when a:\n  f():\nelse:\n  b",
        "proc f\n  *(a: int)",
        "a. addr b",
        "from\n  a\nimport\n  b",
        "template t{\n  a\n  b\n}(a, b: int) = a",
    ] {
        assert_eq!(invariants::check(text).errors(), [], "{text}");
    }
}

#[test]
fn half_typed_lines_end_where_the_next_statement_starts() {
    check(
        "f(a, \nx.\nif x.:\n  a\nlet b =\nimport std/\nproc p = g(x.)\necho \"a\nlast",
        expect![[r#"
            (Call f a)
            (Dot x (Missing))
            (If (Branch (Dot x (Missing)) (Block a)))
            (LetSection (Definition (Binding b) (Value (Missing))))
            (Import (Infix std / (Missing)))
            (Routine (Binding p) (Block (Call g (Dot x (Missing)))))
            (Command echo "a)
            last
            "(": expected ')' to close this
            ".": expected a name after this
            ":": expected a name, but found ':'
            "=": expected an expression after this
            "/": expected an expression after this
            ")": expected a name, but found ')'
            "\"a": closing " expected
        "#]],
    );
}

#[test]
fn a_broken_header_keeps_its_body() {
    check(
        "proc a(n: int):\n  while x: echo n\nproc b()\n  let c = 1\nif a b ] c:\n  d\nfor x\n  y",
        expect![[r#"
            (Routine (Binding a) (Params (Definition (Binding n) (Type int))) (Type (Missing)) (Block (While x (Block (Command echo n)))))
            (Routine (Binding b) (Params) (Block (LetSection (Definition (Binding c) (Value 1)))))
            (If (Branch (Command a b) (Error "] c") (Block d)))
            (For (Binding x) (Block y))
            ":": expected a type after this
            ")": expected '=' after this
            "]": expected ':', but found ']'
            "x": expected 'in' after this
        "#]],
    );
}

#[test]
fn bad_indentation_stays_in_its_block() {
    check(
        "proc a =\n    b\n  c\n  d\n      e\nf\nelse: g\n\th",
        expect![[r#"
        (Routine (Binding a) (Block b c d e))
        f
        (Else (Block g))
        h
        "c": invalid indentation
        "e": invalid indentation
        "else": expected a statement, but found 'else'
        "\t": tabs are not allowed, use spaces instead
    "#]],
    );
}

#[test]
fn endless_comments_and_strings_end_with_their_declaration() {
    check(
        "proc a =\n  b #[ c\n  d\nlet e = \"\"\"f\n  g\nlast",
        expect![[r##"
        (Routine (Binding a) (Block b))
        (LetSection (Definition (Binding e) (Value """f
          g)))
        last
        "#[": this comment is never closed
        "\"\"\"": closing """ expected
    "##]],
    );
}

#[test]
fn a_filtered_file_has_its_code_and_no_errors() {
    check(
        "#? stdtmpl(subsChar = '$', metaChar = '#')\n#proc page(title: string): string =\n#  result = \"\"\n<h1>it's $title</h1>\n#end proc",
        expect![[r#"
            (Routine (Binding page) (Params (Definition (Binding title) (Type string))) (Type string) (Block (Assign result "")))
        "#]],
    );
}
