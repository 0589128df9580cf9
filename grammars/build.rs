//! Compiles the parser that tree-sitter generated from `directive/grammar.js`.

fn main() {
    println!("cargo::rerun-if-changed=directive/src");
    cc::Build::new()
        .include("directive/src")
        .file("directive/src/parser.c")
        .warnings(false)
        .compile("directive");
}
