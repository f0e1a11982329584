use weir_compiler::Macro;

use super::declaration::Declaration;
use super::macros::Macros;

/// Gives `a`, on the line that has `/*here*/`, the attributes `new`.
fn edit(text: &str, command_line: &[&str], new: &str) -> Result<String, String> {
    let given = command_line.iter().map(|it| Macro { definition: (*it).into(), file: None, line: 0 });
    let own = (1..).zip(text.lines()).filter_map(|(line, text)| {
        Some(Macro { definition: text.strip_prefix("#define ")?.into(), file: Some("k.cl".into()), line })
    });
    let macros: Vec<_> = given.chain(own).collect();
    let line = text.lines().position(|line| line.contains("/*here*/")).map_or(1, |index| index as u32 + 1);
    let macros = Macros::new(macros.iter());
    let declaration = Declaration {
        file: "k.cl",
        text: text.as_bytes(),
        line,
        name: "a",
        is_parameter: text.starts_with("kernel"),
        macros,
        others: &[],
    };
    declaration.with_attributes(new).map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn a_declaration_changes_in_its_memory_attributes_alone() {
    for (before, after) in [
        (
            "kernel void k(int n,\nlocal int *a) {}",
            "kernel void k(int n,\nlocal int *__attribute__((NEW)) a) {}",
        ),
        ("int a[4];", "int __attribute__((NEW)) a[4];"),
        (
            "int __attribute__((numbanks(N + 1), aligned(8))) a[4];",
            "int __attribute__((aligned(8), NEW)) a[4];",
        ),
        (
            "int __attribute__((memory)) a[4] __attribute__((__doublepump__));",
            "int __attribute__((NEW)) a[4];",
        ),
        ("int b[2] = {1, 2}, a[4] = {0};", "int b[2] = {1, 2}, a[4] __attribute__((NEW)) = {0};"),
        (
            "int b[2] __attribute__((register)), a[4];",
            "int b[2] __attribute__((register)), a[4] __attribute__((NEW));",
        ),
        ("{ f(); } /* a; */ int a[4]; // a", "{ f(); } /* a; */ int __attribute__((NEW)) a[4]; // a"),
        (
            "__attribute__((merge(\")\", \"width\")))\r\nint a[4]; /*here*/\r\n",
            "__attribute__((NEW))\r\nint a[4]; /*here*/\r\n",
        ),
        ("\u{feff}constant int a[2] = {1, 2};", "\u{feff}constant int __attribute__((NEW)) a[2] = {1, 2};"),
        ("struct { int x; } __attribute__((memory)) a[4];", "struct { int x; } __attribute__((NEW)) a[4];"),
    ] {
        assert_eq!(edit(before, &[], "NEW").as_deref(), Ok(after));
    }
    assert_eq!(edit("int __attribute__((memory)) a[4];", &[], "").as_deref(), Ok("int a[4];"));
}

#[test]
fn a_macro_that_serves_one_declaration_is_edited() {
    for (definition, edited, statement) in [
        ("M numbanks(2), aligned(4) // why", "M aligned(4), NEW // why", "int __attribute__((M)) a[4];"),
        ("M __attribute__((numbanks(2)))", "M __attribute__((NEW))", "int M a[4];"),
        ("M(n) int __attribute__((memory)) n[4]", "M(n) int __attribute__((NEW)) n[4]", "M(a);"),
    ] {
        let file = |definition| format!("#ifndef M\n#define {definition}\n#endif\n{statement} /*here*/");
        assert_eq!(edit(&file(definition), &[], "NEW"), Ok(file(edited)));
    }
}

#[test]
fn any_other_macro_is_written_out() {
    let shared = "#define M(n) __attribute__((aligned(n), numbanks(n)))\nint M(2) b[4];\n";
    let edited = edit(&format!("{shared}int M(4) a[4]; /*here*/"), &[], "NEW");
    assert_eq!(edited, Ok(format!("{shared}int __attribute__((aligned(4), NEW)) a[4]; /*here*/")));

    let macros = ["INNER numbanks(2)", "OUTER INNER, doublepump", "WITH(...) __attribute__((__VA_ARGS__))"];
    for statement in ["int __attribute__((OUTER)) a[4];", "int WITH(numbanks(2), OUTER) a[4];"] {
        assert_eq!(edit(statement, &macros, "NEW").as_deref(), Ok("int __attribute__((NEW)) a[4];"));
    }
}

#[test]
fn a_macro_that_only_spells_a_name_like_an_attribute_is_left_alone() {
    let edited = edit("int a[SIZE];", &["SIZE sizeof(memory)"], "NEW");
    assert_eq!(edited.as_deref(), Ok("int __attribute__((NEW)) a[SIZE];"));
}

#[test]
fn an_edit_that_would_reach_further_is_refused() {
    for (text, cause) in [
        ("int __attribute__((numbanks(2))) b[4], a[4];", "shares its attributes"),
        ("int a[4] /*here*/\n#if X\n__attribute__((memory))\n#endif\n;", "directive"),
        ("int LOOP a[4];", "nest too deeply"),
        ("int PASTE(banks) a[4];", "pastes"),
        ("int b[4];", "does not stand"),
    ] {
        let macros = ["LOOP __attribute__((memory)) LOOP", "PASTE(x) __attribute__((memory, num##x(2)))"];
        assert!(edit(text, &macros, "NEW").is_err_and(|error| error.contains(cause)), "{text}");
    }
}
