// Package evidence tests published claims by measurement.
//
// A claims [File] names some comparisons, and gives each claim a CEL check over their figures. [File.Prepare] finds the
// file's mistakes before anything runs. A pack is the folder that holds the file and a result folder for each comparison,
// and [Judge] concludes the verdicts from those alone. docs/evidence.md gives the format.
package evidence
