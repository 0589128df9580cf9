# The hook for the pre-commit framework. docs/ci.md says how to use it.
- id: accinst-check
  name: accinst check
  description: Checks the repository's OpenACC and OpenMP directives, with the accinst that is on the path.
  language: system
  entry: accinst check
  # pre-commit shows the output only of a hook that fails, and races and stale data are warnings.
  args: [--deny-warnings]
  # An edit to one file can bring a finding to another, so the whole repository is checked on every commit.
  pass_filenames: false
  always_run: true
