const { configs } = require("@eslint/js");

module.exports = [configs.recommended, { languageOptions: { globals: { grammar: "readonly", seq: "readonly", choice: "readonly", repeat: "readonly", optional: "readonly", field: "readonly", prec: "readonly" } } }];
