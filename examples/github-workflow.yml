# Checks the directives, and shows the findings in GitHub's code scanning.
# Copy this to .github/workflows/accinst.yml, and set the repository's variable ACCINST_URL to the address
# from which you cloned accinst.
name: accinst

on: [push, pull_request]

permissions:
  contents: read
  security-events: write
  actions: read # A private repository needs this for the upload.

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - name: Install accinst
        env:
          ACCINST_URL: ${{ vars.ACCINST_URL }}
        run: cargo install --locked --git "$ACCINST_URL"
      # This runs at the top of the repository, because GitHub takes the SARIF's paths to start there.
      - name: Check the directives
        run: accinst check --deny-warnings --format sarif > accinst.sarif
      - name: Upload the findings, even if they failed the check
        if: ${{ !cancelled() && hashFiles('accinst.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: accinst.sarif
          category: accinst-check
