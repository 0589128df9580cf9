// The clauses of an OpenACC or OpenMP directive: words with balanced arguments.
// The directive tables give the words their meaning, so no clause name appears here.
// After a change, run `tree-sitter generate --abi 14` in this folder and commit src/parser.c.
export default grammar({
  name: "directive",

  extras: () => [/\s/],

  rules: {
    clauses: ($) => repeat(choice($.clause, ",")),

    clause: ($) => seq(field("name", $.word), optional(field("arguments", $.arguments))),

    arguments: ($) => seq("(", repeat($._argument), ")"),

    subscript: ($) => seq("[", repeat($._argument), "]"),

    _argument: ($) => choice($.word, $.number, $.string, $.operator, $.arguments, $.subscript, ",", ":"),

    word: () => /[\p{L}_$][\p{L}\p{N}_$]*/,

    number: () => /[0-9][0-9A-Za-z_]*/,

    string: () => /"([^"\\]|\\.)*"|'([^'\\]|\\.)*'/,

    operator: () => /::|[-+*/%&|^~!<>=?.{};#@\\]+/,
  },
});
