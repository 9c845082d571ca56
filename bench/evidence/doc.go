// Package evidence tests published claims by measurement.
//
// A claims [File] names some comparisons, and gives each claim a CEL check over their figures. [File.Prepare] finds the
// file's mistakes before anything runs. A [Pack] is the folder that holds the file and a result folder for each comparison,
// and [Pack.Judge] concludes the verdicts from those alone. docs/evidence.md gives the format.
package evidence
