package chart

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"regexp"
	"strconv"

	"github.com/reconbench/reconbench/reports/internal/plain"
)

var (
	plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	// Where decimals have commas, spreadsheets start a new cell at a semicolon.
	formulaStart = regexp.MustCompile(`(^|;)([ "]*[-=+@－＝＋＠])`)
)

// table is the data behind a picture: a header, then raw numbers in base units with the unit named.
type table [][]string

// add appends a row. It writes a number in full, and leaves a cell empty for a nil pointer or for no value.
func (t *table) add(values ...any) {
	row := make([]string, len((*t)[0]))
	for i, value := range values {
		switch v := value.(type) {
		case float64:
			row[i] = strconv.FormatFloat(v, 'f', -1, 64)
		case *float64:
			if v != nil {
				row[i] = strconv.FormatFloat(*v, 'f', -1, 64)
			}
		default:
			row[i] = escapeFormula(fmt.Sprint(v))
		}
	}
	*t = append(*t, row)
}

func (t table) csv() ([]byte, error) {
	var out bytes.Buffer
	err := csv.NewWriter(&out).WriteAll(t)
	return out.Bytes(), err
}

// escapeFormula puts an apostrophe before whatever a spreadsheet would take for a formula.
func escapeFormula(cell string) string {
	if plainNumber.MatchString(cell) {
		return cell
	}
	return formulaStart.ReplaceAllString(plain.Clean(cell), "$1'$2")
}
