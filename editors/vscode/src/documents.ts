// Which files are ours.

import * as vscode from "vscode";

const LANGUAGES = [
  "c",
  "cpp",
  "fortran",
  "fortran-modern",
  "fortran_fixed-form",
  "FortranFreeForm",
  "FortranFixedForm",
];
const FORTRAN_ENDINGS = "[fF],for,FOR,ftn,FTN,fpp,FPP,[fF]77,[fF]90,[fF]95,[fF]03,[fF]08,[fF]18,cuf,CUF,fypp";

/** The same as in the activation events of package.json. */
export const SOURCE_FILES = `**/*.{c,C,cc,cpp,cxx,${FORTRAN_ENDINGS}}`;

export const SELECTOR = [
  ...LANGUAGES.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme }))),
  // VS Code has no Fortran language of its own, so without an extension these files are plain text.
  { scheme: "file", pattern: `**/*.{${FORTRAN_ENDINGS}}` },
];

export function isSource(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SELECTOR, document) > 0;
}
