//! `acclsp` knows the names of other files' modules and headers, and the components of their types.

use serde_json::{Value, json};

use crate::lsp_client::Client;
use crate::support::{Sandbox, assert_contains};

const TYPES: &str = "module types
  type base
    integer :: id
  end type
  type field
    real, allocatable :: Density(:), energy(:)
  end type
  type, extends(base) :: tile
    type(field) :: field
  contains
    procedure :: area
  end type
end module
";

const STATE: &str = "module state
  use types, only: patch => tile
  private :: secret
  type(patch) :: tiles(4)
  real :: dt, secret, resident
  real, parameter :: pi = 3
  !$acc declare create(resident)
end module
";

const GRID: &str = "#ifndef GRID_H
#define GRID_H
typedef struct { double *values; int count; } Row;
struct grid {
  Row rows[4];
  union { int small; long large; };
};
extern double spacing;
#endif
";

const SOLVER: &str = "#include \"grid.h\"
typedef struct grid Grid;
extern Grid *world;
#ifdef __cplusplus
struct Base { int id; };
class Solver : Base {
  Grid mesh;
  void run(int n);
};
#endif
";

fn project() -> Sandbox {
    Sandbox::with(&[
        ("lib/types.f90", TYPES),
        ("lib/state.f90", STATE),
        ("grid.h", GRID),
        ("solver.h", SOLVER),
    ])
}

fn fortran(clauses: &str, statement: &str) -> (&'static str, String) {
    let text = format!(
        "module m\nuse state, step => dt\ncontains\nsubroutine s(alpha)\nuse mpi\nuse gone, only: listed
real :: alpha(9)\n!$acc parallel loop {clauses}\ndo i = 1, 9\n{statement}\nend do
end subroutine\nend module\n"
    );
    ("a.f90", text)
}

fn c(name: &'static str, heading: &str, clauses: &str, statement: &str) -> (&'static str, String) {
    let head = format!("#include \"solver.h\"\n{heading} {{\n#pragma omp target teams loop {clauses}\n");
    (name, format!("{head}for (int i = 0; i < n; i++)\n{statement};\n}}\n"))
}

/// Asks at the `|`.
fn ask(client: &mut Client, method: &str, (name, text): &(&str, String)) -> Value {
    let (before, _) = text.split_once('|').unwrap();
    client.open(name, &text.replace('|', ""));
    client.ask(method, name, before.matches('\n').count(), before.rsplit('\n').next().unwrap().len())
}

fn labels(items: &Value) -> Vec<&str> {
    let mut items: Vec<&Value> = items.as_array().unwrap().iter().collect();
    items.sort_by_key(|item| item["sortText"].as_str());
    items.iter().map(|item| item["label"].as_str().unwrap()).collect()
}

#[test]
fn completion_offers_what_modules_and_headers_declare() {
    let sandbox = project();
    let mut client = Client::start(&sandbox, "utf-16");
    let function = "void f(int n, Row row)";
    for (document, expected) in [
        (fortran("copy(|)", ""), "alpha resident step tiles listed i always alwaysin alwaysout capture"),
        (fortran("copy(tiles(1)%|)", ""), "field id"),
        (fortran("copy(tiles(i)%field%de|", ""), "density energy"),
        (fortran("copy(alpha%|)", ""), ""),
        (c("a.c", function, "private(|)", ""), "n row spacing world"),
        (c("a.c", function, "map(to: row.|)", ""), "values count"),
        (c("a.c", function, "map(to: world->|)", ""), "rows small large"),
        (c("a.c", function, "map(to: world->rows[0].|)", ""), "values count"),
        (c("a.cpp", "void Solver::run(int n)", "map(to: mesh.|)", ""), "rows small large"),
        (c("a.cpp", "void f(int n, Solver &it)", "map(to: it.|)", ""), "mesh id"),
    ] {
        assert_eq!(labels(&ask(&mut client, "completion", &document)).join(" "), expected, "{}", document.1);
    }
}

#[test]
fn definitions_lead_into_other_files() {
    let sandbox = project();
    let mut client = Client::start(&sandbox, "utf-16");
    let function = "void f(int n, Row row)";
    for (document, file, line, column) in [
        (fortran("copy(st|ep)", ""), "lib/state.f90", 4, 10),
        (fortran("", "alpha(i) = p|i"), "lib/state.f90", 5, 21),
        (fortran("", "al|pha(i) = 1"), "a.f90", 6, 8),
        (fortran("copy(tiles(1)%field%dens|ity)", ""), "lib/types.f90", 5, 25),
        (fortran("", "alpha(i) = tiles(i)%i|d"), "lib/types.f90", 2, 15),
        (c("a.c", function, "", "row.values[i] = spa|cing"), "grid.h", 7, 14),
        (c("a.c", function, "map(world->rows[0].cou|nt)", ""), "grid.h", 2, 37),
        (c("a.cpp", "void Solver::run(int n)", "", "me|sh.small = 1"), "solver.h", 6, 7),
    ] {
        let place = ask(&mut client, "definition", &document);
        let expected = (&json!(client.uri(file)), &json!({ "line": line, "character": column }));
        assert_eq!((&place["uri"], &place["range"]["start"]), expected, "{}", document.1);
    }
    client.open("lib/state.f90", &format!("\n\n{STATE}"));
    assert_eq!(ask(&mut client, "definition", &fortran("copy(st|ep)", ""))["range"]["start"]["line"], 6);
}

#[test]
fn hover_says_how_a_name_of_another_file_is_shared_and_declared() {
    let sandbox = project();
    let mut client = Client::start(&sandbox, "utf-16");
    for (document, expected) in [
        (fortran("", "alpha(i) = st|ep"), "`step` is **firstprivate**, because it is a scalar"),
        (fortran("", "alpha(i) = st|ep"), "line 5 of state.f90:\n\n    real :: dt, secret, resident"),
        (fortran("", "alpha(i) = p|i"), "`pi` is a **constant**"),
        (fortran("", "alpha(i) = resi|dent"), "has a **lasting copy on the device**"),
        (fortran("", "alpha(i) = til|es(i)%id"), "`tiles` is **copied to the device and back**"),
        (fortran("", "alpha(i) = tiles(i)%i|d"), "line 3 of types.f90:\n\n    integer :: id"),
        (fortran("", "alpha(i) = lis|ted"), "**no declaration that was found**"),
        (c("a.c", "void f(int n, int *a)", "", "a[i] = spa|cing"), "`spacing` is **firstprivate**"),
    ] {
        let hover = ask(&mut client, "hover", &document);
        assert_contains(hover["contents"]["value"].as_str().unwrap_or_default(), expected);
    }
}

#[test]
fn completion_does_not_get_in_the_way_of_typing() {
    let sandbox = project();
    let snippets =
        json!({ "textDocument": { "completion": { "completionItem": { "snippetSupport": true } } } });
    let mut client = Client::start_with(&sandbox, snippets, json!({ "suggestCommand": "again" }));
    for document in [fortran("copyin(al|)", ""), c("a.c", "void f(int n, int alpha)", "map(al|)", "")] {
        let items = ask(&mut client, "completion", &document);
        assert_eq!(labels(&items).into_iter().find(|it| it.starts_with("al")), Some("alpha"));
    }
    for (clauses, label, text) in [("red|", "reduction", "reduction($1)"), ("reduction(|)", "max", "max:")] {
        let items = ask(&mut client, "completion", &fortran(clauses, ""));
        let item = items.as_array().unwrap().iter().find(|it| it["label"] == label).unwrap();
        assert_eq!(
            (&item["textEdit"]["newText"], &item["command"]["command"]),
            (&json!(text), &json!("again"))
        );
    }
    for (directive, opens_a_list) in [
        ("!$omp ", true),
        ("!$acc enter ", true),
        ("!$omp end ", true),
        ("!$omp parallel private(x, ", true),
        ("!$omp parallel ", false),
        ("!$omp end parallel ", false),
        ("!$omp parallel do private(x) ", false),
        ("!$omp parallel do private(x),", false),
        ("!$omp parallel if(x > 1.", false),
    ] {
        client.open("b.f90", &format!("subroutine s(x)\n{directive}\nend\n"));
        let params = json!({
            "textDocument": { "uri": client.uri("b.f90") },
            "position": { "line": 1, "character": directive.len() },
            "context": { "triggerKind": 2 },
        });
        let answer = client.request("textDocument/completion", params);
        assert_eq!(answer != json!({ "isIncomplete": true, "items": [] }), opens_a_list, "{directive}");
    }
}

#[test]
fn no_two_symbols_read_the_same() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "utf-16");
    let bodies = ["{ int t = i; a[i] = b[i] = t; b[i] = 1; }", "work(i);", "p->x[i] = 0;", "p->x[i] = 1;"];
    let loops = bodies.map(|body| format!("#pragma omp parallel for\nfor (int i = 0; i < 9; i++) {body}\n"));
    let update = "#pragma omp target update to(a[0:9])\n";
    client.open("a.c", &format!("void f(int *a, int *b, struct s *p) {{\n{}{update}}}\n", loops.concat()));
    let symbols = client.ask("documentSymbol", "a.c", 0, 0);
    let names: Vec<&Value> = symbols.as_array().unwrap().iter().map(|it| &it["name"]).collect();
    let expected = [
        "omp parallel for in f: a, b",
        "omp parallel for in f: work()",
        "omp parallel for in f: x (line 6)",
        "omp parallel for in f: x (line 8)",
        "omp target update in f: a",
    ];
    assert_eq!(names, expected);
}
