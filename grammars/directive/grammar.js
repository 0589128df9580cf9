// The clauses of an OpenACC or OpenMP directive: words with their arguments in brackets.
// The directive tables give the words their meaning, so no clause name appears here.
// Every text parses without an error node: a bracket may stay open, or be closed by another kind.
// After a change, run `tree-sitter generate --abi 14` in this folder and commit src/parser.c.
export default grammar({
  name: "directive",

  extras: () => [/\s/],

  rules: {
    clauses: ($) => repeat(choice($.clause, $._punctuation, $.closer)),

    clause: ($) => prec.right(seq(field("name", $.word), optional(field("arguments", $.arguments)))),

    arguments: ($) => prec.right(seq("(", repeat($._token), optional($.closer))),

    subscript: ($) => prec.right(seq("[", repeat($._token), optional($.closer))),

    braces: ($) => prec.right(seq("{", repeat($._token), optional($.closer))),

    _token: ($) => choice($.word, $._punctuation),

    _punctuation: ($) => choice($.number, $.string, $.operator, $.arguments, $.subscript, $.braces),

    closer: () => /[)\]}]/,

    word: () => /[A-Za-z_$][A-Za-z0-9_$]*/,

    number: () => /[0-9][0-9A-Za-z_]*/,

    string: () => /"[^"]*"|'[^']*'/,

    operator: () => /::|&&|\|\||->|\.[A-Za-z]+\.|[^\s()\x5b\x5d{}A-Za-z0-9_$]/,
  },
});
